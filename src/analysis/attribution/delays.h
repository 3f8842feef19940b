/* What can make an instruction slow, as far as the code alone tells. */
#pragma once

#include "code/flow/graph.h"

enum delay {
	DELAY_NONE,
	DELAY_CACHED, /* it touches the frame, a global, or the same address on every trip of its loop */
	DELAY_BRANCH, /* it may be mispredicted */
	DELAY_MISS, /* it touches memory that may not be in the cache */
	DELAY_WORK, /* it is slow even without a miss: a division, an atomic, a call, a system call */
};

struct delays {
	const struct function *function;
	const struct graph *graph;
	struct loop_effects {
		uint64_t changed; /* the registers that it writes, with its inner loops and its callees */
		uint32_t outermost; /* of the loops around it, or itself */
		bool has_call;
	} * loops;
};

void delays_init(struct delays *delays, const struct function *function, const struct graph *graph,
		 struct arena *arena);

enum delay delay_of(const struct delays *delays, uint32_t insn);

/* Whether all the loops around an access come back to one address, and call nothing that could evict it. */
bool delays_access_stays_cached(const struct delays *delays, uint32_t insn);
