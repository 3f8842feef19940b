/*
 * Two builds of one function, instruction by instruction. Instructions are compared by what they do, never by
 * their addresses, so code that only moved is equal.
 */
#pragma once

#include "analysis/diff/align.h"
#include "code/flow/function.h"

struct code_pair {
	struct align_tokens old, new;
	uint32_t *partners; /* for each new instruction, the old one's index or UNALIGNED */
};

void code_pair_align(struct code_pair *pair, const struct function *old, const struct function *new,
		     struct arena *arena);

/* Whether a new instruction has a partner with the same operands. */
static inline bool code_pair_is_equal(const struct code_pair *pair, uint32_t new)
{
	return pair->partners[new] != UNALIGNED &&
	       tokens_equal(pair->old.items[pair->partners[new]], pair->new.items[new]);
}
