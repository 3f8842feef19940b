/* The rows of each side's report, joined by what they stand for, with the change between them. */
#pragma once

#include "analysis/diff/comparison.h"
#include "view/diff/figures.h"
#include "view/report/report.h"

/* -c. All but the first are perf's. */
enum diff_method { DIFF_CHANGE, DIFF_DELTA, DIFF_DELTA_ABS, DIFF_RATIO, DIFF_WEIGHTED, DIFF_CYCLES };

struct diff_options {
	struct report_options report;
	enum diff_method method;
	double old_weight, new_weight; /* of DIFF_WEIGHTED */
	unsigned order; /* the side whose result orders the rows; 0 for the baseline's cost */
	double percent_limit;
	double fail_above; /* negative if there is no limit */
	bool normalizes, only_baseline;
	struct run_figures *figures; /* NULL unless hotlens ran the commands; --fail-above judges them too */
};

/* What one side has for a row. */
struct diff_entry {
	const char *const *cells; /* those of its costliest row; NULL if it has none */
	uint32_t row_count; /* of its report: more than one where clones or parts were joined */
	struct tally tally; /* of all runs */
	double percent; /* of its total */
	double mean_period; /* of all runs */
	struct spread kept; /* the runs that were not disturbed */
	double cost; /* its period in one of those, scaled by --normalize */

	/* Against the baseline. */
	struct change change;
	double result; /* by one of perf's methods; NAN where perf has none */
	bool is_regression;
	bool is_idle; /* as its costliest row is */

	/* Private. */
	uint64_t costliest;
	struct run_costs by_run;
};

struct diff_row {
	const char **cells; /* for each key; "old -> new" where the sides differ */
	struct diff_entry *entries; /* for each side */
	bool is_idle; /* on every side that has it. Such rows come last; they and their sum fail no gate */

	/* Private. */
	const struct diff *diff;
	double rank;
};

struct diff_table {
	const struct event_match *match;
	struct side_runs *runs; /* for each side, with the totals that the shares are of */
	struct diff_row sum; /* of all rows, hidden ones too; it has no cells, and is never normalized */
	VEC(struct diff_row) rows;
	size_t hidden_rows;
	uint64_t row_samples; /* of all rows and sides; with --children a sample is in several rows */
	bool is_traced; /* it counts branches, and some side has them from bursts */
};

/* A clock's branches are a count, and no time. */
static inline bool diff_table_counts_time(const struct diff_table *table, uint32_t side)
{
	return event_counts_time(table->match->events[side]) && !table->is_traced;
}

struct diff {
	struct comparison *comparison;
	const struct diff_options *options;
	const struct report_plan *plan; /* the baseline's; all have the same keys */
	VEC(struct diff_table) tables;
	size_t regressions; /* beyond `fail_above` */
	size_t suspects; /* costs that look as high, by more than sampling explains, and are none of those */
	const char *doubt; /* why finding none would prove nothing, as in "new.data is cut short"; or NULL */

	/* Private. */
	struct report_plan *plans; /* each has the run as one more key */
	struct report *reports;
	struct names crowded; /* see row_identity.h */
	struct arena arena;
};

/* Whether a row's cost includes that of its callees. */
static inline bool diff_has_children(const struct diff *diff)
{
	return diff->options->report.children == CHOICE_YES;
}

/* `text` may be NULL. */
MUST_USE struct error *diff_method_parse(const char *text, struct diff_options *options);
const char *diff_method_name(enum diff_method method);

/* Adds to `spec` what the sides must be counted with. Deinitialise the diff whether or not this fails. */
MUST_USE struct error *diff_init(struct diff *diff, struct comparison *comparison,
				 const struct diff_options *options, struct profile_spec *spec);

/* Once they are counted. */
void diff_build(struct diff *diff);
void diff_deinit(struct diff *diff);

/* Whether more runs are unlikely to change the answer of --fail-above. */
bool diff_gate_is_clear(const struct diff *diff);
