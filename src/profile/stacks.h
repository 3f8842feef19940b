/* Call chains and branch histories as stacks of places, each distinct one kept once. */
#pragma once

#include "profile/profile.h"

struct stacks {
	unsigned max_depth, depth; /* the second counts the frames that were folded too */
	bool with_history, with_strays;
	struct table by_hash;
	VEC(struct place) frames; /* of the stack being built */
	VEC(struct place) strays; /* `with_strays`: its unmapped callers, with their addresses */
	VEC(struct history_sums) history;
	VEC(struct branch) branches;
};

void stacks_init(struct stacks *stacks, unsigned max_depth, bool with_history);
void stacks_deinit(struct stacks *stacks);

/*
 * Puts the frames of a sample at `place` in `frames`; false if it has no stack. `unwound` holds the user's
 * frames if they came from unwinding, the interrupted one first, and is else empty.
 */
bool stacks_build(struct stacks *stacks, const struct sample *sample, struct place place,
		  struct words unwound, struct locator *locator);

/* A quick test, true only of a chain of user code that has no mapped caller. It is in the host's byte order.
 */
bool chain_is_garbage(const uint8_t *words, uint32_t count, struct locator *locator);

/*
 * The kept copy of what was last built, allocated in `arena` if it is new. Unless it is a history it lacks
 * its first frame, so that all the samples of a function share it; stacks_complete() gives a hit its whole
 * stack.
 */
const struct stack *stacks_keep(struct stacks *stacks, const struct hit_key *key, struct arena *arena);
const struct stack *stacks_complete(const struct stacks *stacks, const struct hit_key *key,
				    struct arena *arena);

/* The kept copy of a stack that is kept elsewhere. */
const struct stack *stacks_adopt(struct stacks *stacks, const struct hit_key *key, struct arena *arena);
