/* What a report is to show: the user's options, checked against the recording and turned into columns. */
#pragma once

#include "perfdata/records/source_classes.h"
#include "view/about.h"
#include "view/dimensions/code.h"
#include "view/report/chain_options.h"
#include "view/report/patterns.h"

/* As typed; zero is the default throughout. */
struct report_options {
	const char *sort, *fields, *call_graph, *percentage;
	const char *configured_sort, *configured_call_graph; /* defaults, from perf's configuration */
	const char *parent, *ignore_callees; /* regular expressions */
	const char *symbol_filter; /* a part of a name */
	const struct header *trace_header; /* whose tracepoints the keys name; NULL for the recording's */
	enum choice children, branches, groups, inlining;
	enum choice skips_empty; /* if not made, only a group keeps its events without samples */
	enum skid_mode skid;
	struct time_slices slices;
	double percent_limit;
	unsigned max_stack, sorting_event, least_samples;
	unsigned single_samples; /* how many of a row the browser lists */
	uint64_t sample_context; /* the nanoseconds that it shows to each side of one */
	bool is_hierarchy, excludes_other, shows_modes, shows_nanoseconds, is_trace_raw, lends_callers;
	bool shows_samples, shows_period, is_inverted, with_history, in_memory_mode, full_paths,
		hides_unresolved;
	bool by_latency; /* --latency */
	bool offers_latency; /* its columns come unasked, if threads ran side by side */
	bool is_read_by_program; /* memory samples have the usual keys and the fields of perf 6.12, not 7.3 */
	bool has_little_room; /* they have those keys here too */
	bool full_names; /* of types, as JSON has them */
	bool lists_unmapped; /* callers in no mapping get a row for each address too, as in perf */
	bool keeps_occurrences; /* rows list their chains even without a call graph */
	bool holds_hint_back; /* the hint on own lines is no warning */
};

enum column_kind {
	COLUMN_KEY,
	COLUMN_OVERHEAD,
	COLUMN_CHILDREN,
	COLUMN_LATENCY,
	COLUMN_LATENCY_CHILDREN,
	COLUMN_KERNEL,
	COLUMN_USER,
	COLUMN_GUEST_KERNEL,
	COLUMN_GUEST_USER,
	COLUMN_SAMPLES,
	COLUMN_PERIOD,
	COLUMN_WEIGHT,
	COLUMN_WEIGHT2,
	COLUMN_WEIGHT3,
	COLUMN_IPC,
	COLUMN_SOURCE, /* and one more kind for each further one of source_classes[] */
};

static inline bool column_is_latency(enum column_kind kind)
{
	return kind == COLUMN_LATENCY || kind == COLUMN_LATENCY_CHILDREN;
}

static inline bool column_is_share(enum column_kind kind)
{
	return kind >= COLUMN_OVERHEAD && kind <= COLUMN_GUEST_USER;
}

static inline bool column_is_of_mode(enum column_kind kind)
{
	return kind >= COLUMN_KERNEL && kind <= COLUMN_GUEST_USER;
}

static inline bool column_is_of_source(enum column_kind kind)
{
	return kind >= COLUMN_SOURCE;
}

static inline bool column_is_mean(enum column_kind kind)
{
	return kind >= COLUMN_WEIGHT && kind <= COLUMN_WEIGHT3;
}

/* It is about what a row is, and so stands on one level of a hierarchy. The others stand on all. */
static inline bool column_has_level(enum column_kind kind)
{
	return kind == COLUMN_KEY || kind == COLUMN_IPC;
}

struct column {
	enum column_kind kind;
	const char *name, *title;
	uint32_t key; /* of COLUMN_KEY: which of the plan's */
	uint32_t braces; /* keys that were typed in one pair of them have one number, and the others 0 */
	uint32_t level; /* in a table's columns */
};

struct columns {
	struct column *items;
	size_t count, capacity;
};

struct report_plan {
	VEC(const struct dimension *) keys;
	struct columns shown, order;
	struct fact elided[3]; /* a filter on one name takes the place of its column */
	uint32_t elided_count;

	bool of_branches; /* rows count branch records, not samples */
	bool of_stretches; /* --wall */
	bool has_cycles; /* and not all of those are traced */
	bool by_weight; /* the overhead is a share of the weights, not of the periods */
	enum { LATENCY_NONE, LATENCY_OFFERED, LATENCY_ASKED } latency;
	bool with_children, is_relative, hides_unresolved, full_paths, full_names;
	bool keeps_occurrences, holds_hint_back, is_hierarchy, excludes_other, shows_nanoseconds;
	bool lends_callers; /* --show-ref-call-graph */
	bool has_rare_sums; /* a column needs them */
	bool graphs_follow_symbol; /* the function is the first key, so a call graph need not repeat it */
	enum grouping grouping;
	enum choice skips_empty;
	double percent_limit;
	unsigned sorting_event, least_samples, single_samples;
	const char *symbol_filter; /* may be NULL */
	struct function_pattern parent, ignored_callees;
	struct chain_options chains;

	/* What that takes. */
	unsigned traits; /* enum key_trait */
	unsigned needs; /* enum debug_need */
	struct profile_spec spec;
	struct attribution_options attributing;

	struct time_slices slices;
	struct arena arena;
};

/* Deinitialise the plan whether or not this fails. */
MUST_USE struct error *report_plan_make(struct report_plan *plan, const struct report_options *options,
					const struct recording_info *recording);

/* Once the samples are counted: takes out latency that was only offered, if it would repeat the overhead. */
void report_plan_settle(struct report_plan *plan, const struct profile *profile);
void report_plan_deinit(struct report_plan *plan);
