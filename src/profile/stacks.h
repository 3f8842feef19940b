/* Call chains and branch histories as stacks of places, each distinct one kept once. */
#pragma once

#include "profile/profile.h"

struct stacks {
	unsigned max_depth;
	bool with_history;
	struct table by_hash;
	VEC(struct place) frames; /* of the stack being built */
	VEC(struct history_sums) history;
	VEC(struct branch) branches;
};

void stacks_init(struct stacks *stacks, unsigned max_depth, bool with_history);
void stacks_deinit(struct stacks *stacks);

/*
 * The stack of a sample at `key`'s place, allocated in `arena` if it is new; NULL if the sample has none.
 * `unwound` holds the user's frames if they came from unwinding, the interrupted one first, and is else
 * empty.
 */
const struct stack *stacks_add(struct stacks *stacks, const struct sample *sample, const struct hit_key *key,
			       struct words unwound, struct locator *locator, struct arena *arena);
