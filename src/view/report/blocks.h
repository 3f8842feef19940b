/* --total-cycles: what the code between taken branches cost. A block is all runs that one branch ends. */
#pragma once

#include <math.h>

#include "view/dimensions/code.h"

struct block_run {
	const struct code_location *first; /* NULL if the start is unknown */
	const char *range;
	struct run sums;
	double percent;
};

struct block_row {
	const struct code_location *last;
	const char *range; /* from the earliest start: "[a.c:3 -> a.c:7]" */
	const char *binary, *function;
	struct run sums;
	uint64_t average; /* in whole cycles, rounded down, as perf has it */
	double percent, average_percent;
	const struct block_run *runs; /* by start, the earliest first */
	size_t run_count;
};

struct block_table {
	const struct event *event;
	const struct event_profile *counted;
	uint64_t cycles;
	VEC(struct block_row) rows; /* the costliest first */
};

struct blocks {
	VEC(struct block_table) tables;

	/* Private. */
	struct key_context keys;
	struct code_locations locations;
	struct arena arena;
};

/* From a profile that was counted with KEEP_RUNS. Fails, and needs no deinit, if no record has cycles. */
MUST_USE struct error *blocks_build(struct blocks *blocks, struct code_store *code,
				    const struct profile *profile, double percent_limit, bool full_paths);
void blocks_deinit(struct blocks *blocks);

/* NAN if none of the runs was timed. */
static inline double run_average_cycles(const struct run *sums)
{
	return sums->timed_count ? (double)sums->cycles / (double)sums->timed_count : NAN;
}

/*
 * Adds the branch counters of some runs: a histogram such as "|AA  |-   |CCC+|", or with `as_numbers` the
 * averages, as "A=1.5 ,B=- ,C=3+".
 */
void branch_counters_text(struct buffer *out, const struct profile *profile, uint32_t event,
			  const struct run *sums, bool as_numbers);
