/*
 * Goes round the hottest way through a loop with made-up values in the registers. Sums and shifts are worked
 * out, and any other result is a hash of its operands. So an address that the code steps evenly shows its
 * stride, one that depends on data is scattered as widely as its index allows, and a load finds the store
 * that it depends on. The steps then go through the same model of the pipeline as a burst's.
 */
#pragma once

#include "analysis/causes/claims/function_time.h"

/* A stride of this or more is made of a register's value: it is even, but its size is unknown. */
enum { UNKNOWN_STRIDE = 1 << 24 };

struct walked_insn {
	uint32_t index;
	const struct traced_insn *traced; /* what the walk found */
	bool depends_on_data; /* its operands come of an access whose address changes */
};

struct loop_walk {
	VEC(struct walked_insn) path; /* one trip, from the header on */
	bool has_call;
	struct trace trace;
};

/* False if the loop has another inside, or is too long to judge. Deinitialise the walk in either case. */
bool loop_walk_init(struct loop_walk *walk, const struct function_time *ft, const struct loop_region *region);
void loop_walk_deinit(struct loop_walk *walk);

/* Whether the instruction touches memory at addresses that change. */
static inline bool walked_moves(const struct walked_insn *walked)
{
	return walked->traced->access.span.end != walked->traced->access.span.start;
}

/* Whether those are uneven, and may range over more than the first cache holds. */
bool walked_scatters(const struct walked_insn *walked);
