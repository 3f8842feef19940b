/*
 * Recordings side by side, each resolved against its own binaries. The first side is the baseline. Where a
 * side is a folder, each of its recordings is a run.
 */
#pragma once

#include "analysis/count/count.h"
#include "analysis/diff/change.h"
#include "analysis/diff/matching.h"
#include "base/threads/parallel.h"

struct period_sums {
	double count, sum, squares;
};

/* What one thread saw of a side's samples. */
struct side_watch {
	VEC(struct period_sums) periods; /* by event */
	uint64_t first_time, last_time; /* 0 if unknown */
	char apart[HOST_CACHE_LINE];
};

struct side {
	/* The caller's, before comparison_init(). */
	struct sample_source *source;
	struct code_store *code;
	struct profile *profile; /* zeroed until comparison_count() */
	const char *command; /* that was run for it; NULL unless that stands for its recordings */

	const struct recording_info *recording;
	const char *name; /* the command, the folder or the file, as the user named it */
	bool is_in_blocks; /* after comparison_count(): its runs did not take turns with the baseline's */
	struct matching matching; /* with the baseline, after comparison_match(); the baseline has none */

	/* Private. */
	struct side_watch watches[MAX_THREADS];
	bool *is_matched; /* by event */
	struct ordered *hits; /* the indices of the profile's, by event */
	uint64_t sample_records;
};

/* The hits of one event, as indices into the side's profile. */
const struct ordered *side_hits_of(const struct side *side, const struct event *event, size_t *count);

/* One event as each side calls it. */
struct event_match {
	const struct event **events;
	struct side_runs *runs; /* for each side */
};

struct comparison {
	struct side *sides;
	uint32_t side_count;
	bool may_be_empty; /* the caller's: a side without samples is no error */
	VEC(struct event_match) events; /* after comparison_count(): those that all sides recorded */
	struct symbol_matcher matcher;
	struct arena arena;
};

/* The comparison takes over `sides`, which are from xcalloc(). */
void comparison_init(struct comparison *comparison, struct side *sides, size_t count);
void comparison_deinit(struct comparison *comparison);

MUST_USE struct error *comparison_require_branches(const struct comparison *comparison, const char *need,
						   const char *bursts_lack);

/* Counts every side run by run, and pairs their events. */
MUST_USE struct error *comparison_count(struct comparison *comparison, struct profile_spec *spec);

/* Once, when the binaries that matter have been opened. */
void comparison_match(struct comparison *comparison, enum match_depth depth);

static inline uint32_t side_run_count(const struct side *side)
{
	return side->recording->merged_count;
}

/* Whether any side has more than one. */
bool comparison_has_runs(const struct comparison *comparison);

/* For the change of an event from the baseline to `side`. */
struct conditions comparison_conditions(const struct comparison *comparison, const struct event_match *match,
					uint32_t side, double risk);

/* How many samples were lost for each that was kept. */
double side_lost_share(const struct side *side);

/* Why an unknown part of the run is missing, as in "is cut short"; NULL if none is. */
const char *side_gap(const struct side *side, bool of_shares);
