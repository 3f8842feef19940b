/*
 * A sample of a timer or another imprecise event names the instruction after the one that took the time. This
 * finds the one that ran before it. Where paths join there are several. As many samples as any instruction
 * would draw are then shared out by how often each path is taken. The rest are a stall, and also go by how
 * likely each path's last instruction is to cause one.
 */
#pragma once

#include "analysis/attribution/delays.h"
#include "analysis/branch_paths.h"

struct skid {
	const struct function *function;
	const struct graph *graph;
	const uint64_t *samples;
	double *heat; /* for each block, what one of its instructions draws if it does not stall */
	double *stall_chances; /* for each block; 0 until it is first needed */
	struct delays delays;

	/* Optional, and set by the caller after skid_init(). Counts are preferred to estimates. */
	const struct paths *paths;
};

struct skid_share {
	uint32_t insn;
	double share;
};

enum { SKID_MAX_SHARES = 8 };

/* `samples` has a count for each instruction and must last, or is NULL. */
void skid_init(struct skid *skid, const struct function *function, const struct graph *graph,
	       const uint64_t *samples, struct arena *arena);

/*
 * Stores the instructions that ran before `sampled`, likeliest first, and returns how many. A comparison
 * stands for the branch that is fused with it. There are none at a function's entry, at a landing pad and
 * after a call: what ran before lies in another function. The shares add up to 1, less that of such paths.
 */
size_t skid_shares(const struct skid *skid, uint32_t sampled, struct skid_share shares[SKID_MAX_SHARES]);
