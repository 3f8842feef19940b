/*
 * What branch stacks say about one function: how often each instruction ran, where control went, and what the
 * code between two taken branches cost. Every run is used. One whose start is unknown, or from whose start
 * its end cannot be reached in a straight line, still has its cycles, but is not counted as executed.
 * Bursts give the same but for cycles and predictions, and their last stretch is executed too.
 */
#pragma once

#include "analysis/sampled_functions.h"

/* The runs with one start and one end. */
struct path_run {
	uint32_t first, last; /* instructions; `first` may be NO_INDEX */
	struct run sums; /* its key means nothing here */
};

struct path_target {
	struct code_address ip;
	uint64_t count;
};

struct path_insn {
	uint64_t executed;
	uint64_t taken; /* of `executed`: how many ended a run here */
	uint64_t branches, mispredicted; /* of all the records with this as their source */
	uint64_t bursts; /* no more than this many ran it */
	uint64_t starts, stops; /* of bursts: it is their first, or the first that they did not reach */
	const struct path_run *runs; /* those that end here, by start */
	const struct path_target *targets; /* of an indirect jump or call, the most frequent first */
	uint32_t run_count, target_count;
	uint32_t last_covering; /* the end of the most frequent timed run through here, or NO_INDEX */
};

struct path_loop {
	uint64_t trips, exits;
	/* Where bursts cut it. With calls in the loop these are the most that there can be. */
	uint64_t cut_starts, cut_ends; /* passes whose entry, or whose exit, was not seen */
	int64_t entries; /* those that were seen */
	double cycles, timed_trips; /* spent in the loop's own instructions */
};

struct paths {
	struct path_insn *insns;
	struct path_loop *loops; /* as in the graph */
	uint32_t covered; /* instructions that ran */
	uint64_t timed_insns, cycles; /* of the runs that have a start and cycles */
	uint32_t counter_count;
	bool is_traced; /* they are from bursts: nothing is known of cycles or predictions */

	/* Private. */
	const struct function *function;
	const struct code_store *code;
};

/* Of the runs and edges of one event. `graph` may be NULL, and then there are no loops. */
void paths_build(struct paths *paths, const struct sampled_function *sampled, const struct function *function,
		 const struct graph *graph, uint32_t event, struct arena *arena);

/* How often control went from one instruction straight to another. */
uint64_t paths_flow(const struct paths *paths, uint32_t from, uint32_t to);

/* What can be said of the trips from a loop's entry to its exit, on average. */
struct trip_count {
	enum { TRIPS_UNKNOWN, TRIPS_COUNTED, TRIPS_ESTIMATED, TRIPS_MORE_THAN } kind;
	double trips;
};

struct trip_count path_loop_trips(const struct path_loop *loop);

/* Instructions a cycle in the whole function; 0 if unknown. */
static inline double paths_ipc(const struct paths *paths)
{
	return paths->cycles ? (double)paths->timed_insns / (double)paths->cycles : 0;
}

/* Instructions a cycle over some runs; 0 if none has both a start and cycles. */
double path_runs_ipc(const struct path_run *runs, size_t count);

/* The sum of some runs, with its counters in `arena`. */
struct run path_runs_sum(const struct path_run *runs, size_t count, uint32_t counter_count,
			 struct arena *arena);
