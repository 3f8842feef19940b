/*
 * A study of a recording that is still being made. Reading never waits, and the study's profile changes only
 * in live_refresh(), so one thread can both count and show.
 */
#pragma once

#include "analysis/stacks/repair_profile.h"
#include "analysis/study.h"
#include "profile/decay.h"

struct live {
	struct study *study;
	bool forgets; /* a refresh drops the old samples, which would otherwise fade */
	bool has_ended; /* the recorder has closed its pipe */

	/* Private. */
	struct count_options options;
	struct counting *counting;
	struct unwinder *unwinder;
	struct repairer repairer;
	struct decay decay;
	double delay, due; /* in seconds */
	uint64_t samples_seen, changes_seen;
	bool is_final; /* the profile has all that there will be */
};

/* The study is open on a pipe; its profile becomes an empty one. */
void live_init(struct live *live, struct study *study, struct count_options options, double delay);

/* Warns of what was lost, and fails if reading did. */
MUST_USE struct error *live_finish(struct live *live);

/* Counts what has arrived, and returns whether a refresh is due. Call it many times a second. */
bool live_read(struct live *live);

/* Replaces the study's profile. Nothing may still point into the old one. */
void live_refresh(struct live *live);
