/* The averages that a listing shows of branch stacks. One that is not known is NAN, unless said otherwise. */
#pragma once

#include "view/listing/costs.h"
#include "view/report/blocks.h"

struct line_paths {
	uint64_t executed;
	double ipc; /* of the runs that end here; on the way there, of those of the most frequent end; or 0 */
	double cycles; /* of the runs that end here */
	uint16_t min_cycles, max_cycles;
};

struct loop_paths {
	double trips, cycles; /* from an entry to an exit; of one trip */
	double more_than; /* in place of `trips`, where bursts saw too little of the loop */
	bool is_estimate;
};

/* Not known of an inlined function. */
struct function_paths {
	double ipc, coverage; /* the second is the percentage of the instructions that ran */
};

static inline bool costs_are_traced(const struct listing_costs *costs)
{
	return costs->paths && costs->paths->is_traced;
}

struct line_paths line_paths_of(const struct listing_costs *costs, uint32_t line);
struct loop_paths loop_paths_of(const struct path_loop *loop);
struct function_paths function_paths_of(const struct listing_costs *costs);
double run_ipc(const struct path_run *run);
