/*
 * The call graph under a row of a report. It is grown from the top when it is asked for, and only as far as
 * the threshold reaches, so noise in the chains costs no memory.
 */
#pragma once

#include "view/report/report.h"

struct call_node {
	const struct code_location *location; /* NULL at the root */
	const char *text;
	const char *history; /* what the branch records say of this frame, as "cycles:3 iter:2"; or NULL */
	struct tally total; /* of the chains through here */
	struct tally ending; /* of those that go no further */
	double percent; /* of the event's total or, in a fractal graph, of the parent */
	struct call_node *children; /* the largest first */
	uint32_t child_count;
};

/* One whole chain, for the flat and folded forms. */
struct call_path {
	uint64_t order; /* what they are sorted by */
	const struct call_node **nodes;
	uint32_t depth;
	struct tally tally;
	double percent;
};

/* `options` need not be the plan's, but has its order. From any thread; all lies in `arena`. */
struct call_node *call_tree_build(struct report *report, const struct report_table *table,
				  const struct report_row *row, const struct chain_options *options,
				  struct arena *arena);

/* Where the text of a row's graph starts: at the root or, as in perf, past a first frame that repeats the
 * row. */
const struct call_node *call_tree_start(const struct report *report, const struct report_row *row,
					const struct call_node *root);

/* The chains that reach the threshold and the print limit, the largest first. Returns their number. */
size_t call_tree_paths(const struct call_node *root, uint64_t total_period,
		       const struct chain_options *options, struct call_path **paths, struct arena *arena);

static inline bool chains_are_paths(const struct chain_options *options)
{
	return options->style == CHAIN_FLAT || options->style == CHAIN_FOLDED;
}

/* How many of `count` branches or paths are shown. */
static inline size_t chains_shown(const struct chain_options *options, size_t count)
{
	return options->print_limit ? MIN(count, options->print_limit) : count;
}

/* The frame that follows in all chains through a node; NULL if they part or end there. */
static inline const struct call_node *call_node_sole_child(const struct call_node *node)
{
	return node->child_count == 1 && node->children->total.period == node->total.period ? node->children
											    : NULL;
}
