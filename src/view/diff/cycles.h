/* -c cycles: the blocks of each side, paired by the branch that ends them, with their average cycles. */
#pragma once

#include "analysis/diff/comparison.h"
#include "view/report/blocks.h"

enum { CYCLE_QUANTILES = 8 };

/* What one side has for a block. */
struct cycles_entry {
	const struct block_row *block; /* NULL if it has none */

	/* Against the baseline, where both have the block. */
	int64_t difference; /* of the averages, each rounded down as in perf */
	double error; /* the standard error of the difference, in cycles; NAN if unknown */
	double error_percent; /* of the difference before rounding */
	uint16_t quantiles[CYCLE_QUANTILES]; /* of its own cycles: the middle of each eighth */

	/* Private. */
	double mean, variance_of_mean;
};

struct cycles_row {
	const struct block_row *block; /* of the first side that has it */
	double baseline_percent; /* its function's share of the baseline's samples */
	struct cycles_entry *entries;

	/* Private. */
	uint64_t largest_difference;
};

struct cycles_table {
	const struct event *const *events;
	VEC(struct cycles_row) rows; /* by function, the hottest first; then by difference */
};

struct cycles_diff {
	struct comparison *comparison;
	VEC(struct cycles_table) tables;
	bool has_spread; /* errors and quantiles */

	/* Private. */
	VEC(struct blocks) blocks;
	struct arena arena;
};

struct cycles_options {
	double percent_limit; /* of a side's cycles */
	bool with_spread, full_paths, only_baseline;
};

/* What the sides must be counted with (enum keep). */
static inline unsigned cycles_diff_keep(struct cycles_options options)
{
	return KEEP_RUNS | (options.with_spread ? KEEP_EDGES | KEEP_EDGE_CYCLES : 0);
}

/* Deinitialise the diff whether or not this fails. */
MUST_USE struct error *cycles_diff_build(struct cycles_diff *diff, struct comparison *comparison,
					 struct cycles_options options);
void cycles_diff_deinit(struct cycles_diff *diff);
