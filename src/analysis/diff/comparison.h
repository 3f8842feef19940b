/* Recordings side by side, each resolved against its own binaries. The first is the baseline. */
#pragma once

#include "analysis/count/count.h"
#include "analysis/diff/change.h"
#include "analysis/diff/matching.h"
#include "base/threads/parallel.h"

struct period_sums {
	double count, sum, squares;
};

struct side {
	/* The caller's, before comparison_init(). */
	struct sample_source *source;
	struct code_store *code;
	struct profile *profile; /* zeroed until comparison_count() */

	const struct recording_info *recording;
	struct matching matching; /* with the baseline, after comparison_match(); the baseline has none */

	/* Private. */
	VEC(struct period_sums) periods[MAX_THREADS]; /* by event */
	bool *is_matched; /* by event */
};

/* One event as each side calls it. */
struct event_match {
	const struct event **events;
};

struct comparison {
	struct side *sides;
	uint32_t side_count;
	VEC(struct event_match) events; /* after comparison_count(): those that all sides recorded */
	struct symbol_matcher matcher;
	struct arena arena;
};

/* The comparison takes over `sides`, which are from xcalloc(). */
void comparison_init(struct comparison *comparison, struct side *sides, size_t count);
void comparison_deinit(struct comparison *comparison);

MUST_USE struct error *comparison_require_branches(const struct comparison *comparison, const char *need,
						   const char *bursts_lack);

/* Counts every side, and pairs their events.  */
MUST_USE struct error *comparison_count(struct comparison *comparison, const struct profile_spec *spec);

enum match_depth { MATCH_FUNCTIONS, MATCH_INSTRUCTIONS, MATCH_LINES };

/* Once, when the binaries that matter have been opened. */
void comparison_match(struct comparison *comparison, enum match_depth depth);

struct measure side_measure(const struct side *side, const struct event *event, struct tally own,
			    struct tally total);

/* How many samples were lost for each that was kept. */
double side_lost_share(const struct side *side);

/* Why an unknown part of the run is missing, as in "is cut short"; NULL if none is. */
const char *side_gap(const struct side *side, bool of_shares);
