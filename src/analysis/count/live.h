/*
 * A profile of a recording that is still being made. Reading never waits, and the profile is replaced only in
 * live_refresh(), so one thread can both count and show.
 */
#pragma once

#include "analysis/count/count.h"
#include "analysis/stacks/repair_profile.h"
#include "profile/decay.h"

struct live {
	struct profile *profile;
	struct sample_source *source;

	/* Private. */
	struct code_store *code;
	const struct profile_spec *spec;
	struct counting *counting;
	struct unwinder *unwinder;
	struct repairer repairer;
	struct decay decay;
	double delay, due; /* in seconds */
	uint64_t samples_seen, changes_seen;
	bool is_final; /* the profile has all that there will be */
};

/* `profile` is zeroed, and becomes an empty one. All four outlive `live`. */
void live_init(struct live *live, struct profile *profile, struct sample_source *source,
	       struct code_store *code, const struct profile_spec *spec, double delay);

/* Warns of what was lost, and fails if reading did. */
MUST_USE struct error *live_finish(struct live *live);

/* Counts what has arrived, and returns whether a refresh is due. Call it many times a second. */
bool live_read(struct live *live);

/* Replaces the profile, which nothing may still read. Old samples fade or, with `forgets`, are dropped. */
void live_refresh(struct live *live, bool forgets);
