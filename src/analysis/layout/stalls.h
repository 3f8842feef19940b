/*
 * Whether the samples on an access are time spent waiting for memory. An access that hits in the cache draws
 * a few times the samples of the plain instructions around it, and one that misses draws many times more.
 * Cache events and memory samples say so themselves.
 *
 * Each access gives a balance, in the unit of hit_heat(): its samples, less what it would draw without a
 * miss. Where the balances of a struct's accesses add up to less than nothing, no layout would make it
 * cheaper. An access that bursts or counters have judged has no balance; see access_causes.h.
 */
#pragma once

#include "analysis/attribution/attribution.h"
#include "analysis/layout/access_causes.h"

enum sample_meaning { MEANS_TIME, MEANS_MISS, MEANS_HIT, MEANS_NO_STALL };

/* What the samples of each event mean, unless they say so themselves. To be freed. */
enum sample_meaning *stalls_event_meanings(const struct header *header);

struct stalls {
	const struct profile *profile;
	const enum sample_meaning *meanings;
	const struct access_causes *causes;
	struct delays delays;
	struct plain_cost {
		double heat;
		uint32_t count;
	} * own, *before; /* for each block: of its plain instructions, and of those on the ways into it */
};

/* `sampled` has the function's hits, moved for skid; it may be NULL. */
void stalls_init(struct stalls *stalls, const struct profile *profile, const enum sample_meaning *meanings,
		 const struct sampled_function *sampled, const struct access_causes *causes,
		 struct arena *arena);

/* The part of an instruction's balance that it has without any samples. It is never positive. */
double stalls_of_code(const struct stalls *stalls, uint32_t insn);

/* What a hit on the instruction adds to that. */
double stalls_of_hit(const struct stalls *stalls, uint32_t insn, const struct hit *hit);
