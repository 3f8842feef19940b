/* A report: a table for each event or group, with a row for each distinct value of the sort keys. */
#pragma once

#include "view/report/plan.h"

/* Of one event. */
struct row_sums {
	struct tally self;
	uint64_t weight;
	uint64_t with_children; /* a period; in a table's totals, that of all samples that have callers */
	uint64_t latency, latency_with_children; /* the two periods through latency_of() */
	uint64_t idle, idle_with_children; /* the parts of the two periods that are idle waits */
};

/* Likewise, for the columns that few reports have. */
struct rare_sums {
	uint64_t by_mode[COLUMN_GUEST_USER - COLUMN_KERNEL + 1]; /* periods, in the order of their columns */
	uint64_t weight2, weight3;
	uint64_t by_source[SOURCE_CLASSES]; /* of what the overhead is a share of */
	struct history_sums branches; /* KEY_SUMS_BRANCHES */
};

/* A hit in whose call chain a row occurs, and where. */
struct occurrence {
	uint32_t chain; /* in the report's list */
	uint32_t position;
	bool is_self;
};

/* A value that a key has in some rows that are shown. They share it, and so its text. */
struct shown_value {
	uint64_t number; /* if the key is one */
	const char *text;
	uint32_t rank; /* its place in the order; values that read alike have the same */
};

struct shown_values {
	struct shown_value **items;
	size_t count, capacity;
};

struct report_row {
	struct item
		item; /* one of those that it stands for; with KEY_AS_WRITTEN, that of its costliest place */
	const char **cells; /* for each of the plan's keys; empty for those of the levels below */
	struct row_sums *sums; /* for each event of the table */
	struct rare_sums *rare_sums; /* likewise, if the plan has them */
	double ipc, coverage; /* COLUMN_IPC; 0 if unknown */
	VEC(struct occurrence) occurrences; /* of one event: the first that has any */
	bool is_idle; /* most of it is, and so it comes after the others */
	uint32_t graph_column; /* which of the table's events that is */

	/* In a hierarchy, a row sums those below it, which follow it in the table. Else these are zero. */
	struct report_row *above;
	uint32_t level, below_count;

	/* Private. */
	union row_value {
		uint64_t number; /* while rows are summed */
		const struct shown_value *shown;
	} * values; /* for each key */
	uint32_t last_hit, next_place;
};

/* A hit's stack with its inlined frames, innermost first. */
struct chain {
	const struct hit *hit;
	const struct code_location **frames;
	uint32_t depth;
	const struct code_location **own_lines; /* KEY_IS_OWN_LINE: see own_lines_of() */
};

struct report_table {
	struct event_set events;
	const char *title;
	struct column *columns; /* those of the plan that these events have */
	uint32_t column_count, last_level;
	uint64_t source_classes; /* a set of those that its samples have */
	uint32_t *key_levels; /* for each of the plan's keys */
	const char *levels_title; /* of a hierarchy: "Command / Symbol" */
	uint32_t sorting_column; /* of the event that --group-sort-idx names; else NO_INDEX */
	uint32_t main_column; /* the first of its events that has samples */
	struct row_sums *totals; /* for each event: what the shares are of */
	struct row_sums sum; /* of those */
	VEC(struct report_row *) rows; /* in order, without those under the percent limit */
	uint64_t bursts; /* if its rows count branches, and these are traced; else 0 */
	bool has_lent_callers; /* see analysis/stacks/lending.h */
	size_t hidden_rows; /* of the last level */
	double unowned_percent; /* KEY_IS_OWN_LINE: of the rows without one, which come last */
	struct shown_values *values; /* for each key */
};

struct report {
	const struct report_plan *plan;
	struct code_store *code;
	const struct profile *profile;
	VEC(struct report_table)
	tables; /* of the events that have samples, unless the plan keeps the others */
	uint64_t by_state[STATE_COUNT], idle; /* with --wall: of all that the tasks' filters admit */
	const char *skid_note, *own_line_hint; /* may be NULL */
	VEC(struct chain) chains;
	struct key_context keys;

	/* Private. */
	const struct profile *counted; /* before any callers were lent */
	struct attribution attribution;
	struct code_locations locations;
	struct arena arena;
};

/* From a profile that was counted as the plan says. The plan outlives the report. */
void report_build(struct report *report, struct code_store *code, const struct profile *profile,
		  const struct report_plan *plan);
void report_deinit(struct report *report);

/* A tracepoint's field is a key only where that tracepoint is. */
bool report_table_has_key(const struct report_table *table, const struct dimension *key);

/* Whether the overhead is a share of this total's weight, and not of its period. */
static inline bool report_weighs(const struct report *report, const struct row_sums *total)
{
	return report->plan->by_weight && total->weight;
}

/* Whether it has a value for every key, as all rows do without --hierarchy. */
static inline bool report_row_is_leaf(const struct report_table *table, const struct report_row *row)
{
	return row->level == table->last_level;
}

/* Those of the keys that the row has values for. */
unsigned report_row_traits(const struct report *report, const struct report_table *table,
			   const struct report_row *row);

/* What a column of a mode, a weight or a class of sources sums up. */
uint64_t report_row_sum(const struct report_row *row, enum column_kind kind, uint32_t event);

/*
 * A cell of any column but COLUMN_KEY and COLUMN_IPC: a percentage, a count or an average. The children's are
 * NAN where no sample says who called.
 */
double report_measure(const struct report *report, const struct report_table *table,
		      const struct report_row *row, enum column_kind kind, uint32_t event);

/* The largest percentage that any event gives the row: with its children, and as latency, if asked for. */
double report_row_percent(const struct report *report, const struct report_table *table,
			  const struct report_row *row);

/* Without call chains, the inlined frames are all the callers that any sample has. */
static inline bool report_counts_inlined_only(const struct report *report, uint32_t event)
{
	return report->plan->traits & KEY_AS_WRITTEN && !report->profile->events[event].has_callers;
}

static inline bool report_counts_for_children(const struct report *report, const struct hit *hit)
{
	return !hit->key.context.lacks_callers || report_counts_inlined_only(report, hit->key.context.event);
}

/* What the percentages in a row's call graph are of. */
uint64_t report_graph_total(const struct report *report, const struct report_table *table,
			    const struct report_row *row);
