/* Call chains and branch histories as stacks of code addresses, each distinct one kept once. */
#pragma once

#include "profile/profile.h"
#include "samples/chains.h"

/*
 * What a frame's `mode` also says from the count until the stack is repaired. The first three are in doubt:
 * only the code can tell whether they are callers.
 */
enum frame_mark {
	FRAME_INTERRUPT = 1 << 8, /* where the chain starts, since the interrupt came later than the sample */
	FRAME_LINK = 1 << 9, /* the link register, which the chain lacks */
	FRAME_LINK_IN_CHAIN = 1 << 10, /* the link register, which the kernel put in the chain */
	FRAME_UNWOUND = 1 << 11, /* found by call frame information, which skips nothing */
	FRAME_AFTER_OMITTED = 1 << 12, /* the frames before it were not kept */
};

static inline bool frame_is_doubtful(struct code_address frame)
{
	return frame.mode & (FRAME_INTERRUPT | FRAME_LINK | FRAME_LINK_IN_CHAIN);
}

static inline struct code_address frame_without_marks(struct code_address frame)
{
	frame.mode &= MODE_MASK;
	return frame;
}

struct stacks {
	unsigned max_depth, depth; /* the second counts the frames that were folded too */
	bool with_history, with_unmapped;
	struct table by_hash;
	VEC(struct code_address) frames; /* of the stack being built */
	VEC(struct code_address) unmapped; /* `with_unmapped`: its unmapped callers, with their addresses */
	VEC(struct history_sums) history;
	VEC(struct branch) branches;
};

void stacks_init(struct stacks *stacks, unsigned max_depth, unsigned keep);
void stacks_deinit(struct stacks *stacks);

/*
 * Puts the frames of a sample at `ip` in `frames`; false if it has no stack. `unwound` holds the user's
 * frames if they came from unwinding, the interrupted one first, and is else empty.
 */
bool stacks_build(struct stacks *stacks, const struct sample *sample, struct code_address ip,
		  struct words unwound, struct locator *locator);

/*
 * Cuts what was last built down to the frames that a repair of its start needs. False if there is nothing to
 * repair.
 */
bool stacks_cut_to_start(struct stacks *stacks);

/*
 * The kept copy of what was last built, allocated in `arena` if it is new. Unless it is a history it lacks
 * its first frame, so that all the samples of a function share it; repair_profile() gives a hit its whole
 * stack.
 */
const struct stack *stacks_keep(struct stacks *stacks, const struct hit_key *key, struct arena *arena);

/* The kept copy of a stack that is kept elsewhere. */
const struct stack *stacks_intern(struct stacks *stacks, const struct stack *stack, const struct hit_key *key,
				  struct arena *arena);
