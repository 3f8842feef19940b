#include "analysis/branch_paths.h"

#include <math.h>

static bool always_leaves(const struct insn *insn)
{
	return insn->flow != FLOW_NEXT && !(insn->flags & INSN_CONDITIONAL);
}

/* For each instruction, the first from which it can be reached without a taken branch. */
static uint32_t *straight_starts(const struct function *function, struct arena *arena)
{
	uint32_t *starts = arena_array(arena, uint32_t, function->insn_count);

	for (uint32_t i = 1; i < function->insn_count; i++) {
		const struct insn *before = &function->insns[i - 1];

		starts[i] = always_leaves(before) || insn_end(before) != function->insns[i].address
				    ? i
				    : starts[i - 1];
	}
	return starts;
}

static uint32_t insn_starting_at(const struct function *function, uint64_t address)
{
	uint32_t index = function_insn_at(function, address);

	return index != NO_INDEX && function->insns[index].address == address ? index : NO_INDEX;
}

static int by_ends(const void *left, const void *right)
{
	const struct path_run *a = left, *b = right;

	return COMPARE(a->last, b->last) ?: COMPARE(a->first, b->first);
}

struct run path_runs_sum(const struct path_run *runs, size_t count, uint32_t counter_count,
			 struct arena *arena)
{
	struct run sum = { 0 };

	for (size_t i = 0; i < count; i++)
		run_add(&sum, &runs[i].sums, counter_count, arena);
	return sum;
}

static void add_executions(struct paths *paths, uint32_t first, uint32_t last, const struct run *run)
{
	for (uint32_t i = first; i <= last; i++) {
		paths->covered += !paths->insns[i].executed;
		paths->insns[i].executed += run->count;
		paths->insns[i].bursts += run->bursts;
	}
}

static void add_end_of_burst(struct paths *paths, uint32_t first, uint32_t last, const struct run *run)
{
	if (run->key.kind == RUN_BURST_START)
		paths->insns[last].starts += run->count;
	else if (run->key.kind == RUN_BURST_STOP)
		paths->insns[last].stops += run->count;
	else if (first != NO_INDEX)
		add_executions(paths, first, last, run);
}

/* Returns the number of those that end in a branch. The others are done with here. */
static size_t gather_runs(struct paths *paths, const struct sampled_function *sampled, uint32_t event,
			  struct path_run *runs, struct arena *arena)
{
	const struct function *function = paths->function;
	const uint32_t *starts = straight_starts(function, arena);
	size_t count = 0, distinct = 0;

	vec_for_each (counted, &sampled->counted[COUNTED_RUN]) {
		const struct run *run = counted->run;
		uint32_t last = function_insn_at(function, counted->address), first = NO_INDEX;

		if (run->key.event != event || last == NO_INDEX)
			continue;
		if (run->key.first != RUN_START_UNKNOWN)
			first = insn_starting_at(function,
						 counted->address - (run->key.last.offset - run->key.first));
		if (first < starts[last] || first > last)
			first = NO_INDEX;
		if (run->key.kind == RUN_TO_BRANCH)
			runs[count++] = (struct path_run){ first, last, *run };
		else
			add_end_of_burst(paths, first, last, run);
	}
	qsort(runs, count, sizeof *runs, by_ends);
	for (size_t i = 0, same; i < count; i += same) {
		for (same = 1; i + same < count && by_ends(&runs[i], &runs[i + same]) == 0;)
			same++;
		runs[distinct++] =
			(struct path_run){ runs[i].first, runs[i].last,
					   path_runs_sum(runs + i, same, paths->counter_count, arena) };
	}
	return distinct;
}

static void spread_run(struct paths *paths, const struct path_run *run, uint64_t *most_frequent)
{
	struct path_insn *insns = paths->insns;

	if (!insns[run->last].run_count++)
		insns[run->last].runs = run;
	if (run->first == NO_INDEX)
		return;
	insns[run->last].taken += run->sums.count;
	paths->timed_insns += run->sums.timed_count * (run->last - run->first + 1);
	paths->cycles += run->sums.cycles;
	add_executions(paths, run->first, run->last, &run->sums);
	for (uint32_t i = run->first; i <= run->last; i++) {
		if (run->sums.timed_count > most_frequent[i]) {
			most_frequent[i] = run->sums.timed_count;
			insns[i].last_covering = run->last;
		}
	}
}

struct target_count {
	struct target_key {
		uint64_t source;
		struct code_address ip;
	} key;
	uint64_t count;
};

/* By source, and then the most frequent first. */
static int compare_targets(const void *left, const void *right)
{
	const struct target_count *a = left, *b = right;
	int order = COMPARE(a->key.source, b->key.source) ?: COMPARE(b->count, a->count);

	return order ?: memcmp(&a->key.ip, &b->key.ip, sizeof a->key.ip);
}

static void gather_edges(struct paths *paths, const struct sampled_function *sampled, uint32_t event,
			 struct arena *arena)
{
	struct table indirect = TABLE_OF(struct target_count, key);
	size_t count;

	vec_for_each (counted, &sampled->counted[COUNTED_EXIT]) {
		const struct edge *edge = counted->edge;
		uint32_t source = function_insn_at(paths->function, counted->address);

		if (edge->key.context.event != event || source == NO_INDEX)
			continue;
		const struct insn *insn = &paths->function->insns[source];
		struct target_key key = { source, edge->key.to };
		paths->insns[source].branches += edge->count;
		paths->insns[source].mispredicted += edge->key.flags & EDGE_MISPREDICTED ? edge->count : 0;
		if (insn->flags & INSN_INDIRECT && insn->flow != FLOW_RETURN)
			((struct target_count *)table_insert(&indirect, &key, NULL))->count += edge->count;
	}
	struct target_count *all = table_release(&indirect, &count);
	struct path_target *targets = arena_array(arena, struct path_target, count);

	array_sort(all, count, compare_targets);
	for (size_t i = 0; i < count; i++) {
		targets[i] = (struct path_target){ all[i].key.ip, all[i].count };
		if (!paths->insns[all[i].key.source].target_count++)
			paths->insns[all[i].key.source].targets = &targets[i];
	}
	free(all);
}

uint64_t paths_flow(const struct paths *paths, uint32_t from, uint32_t to)
{
	const struct insn *source = &paths->function->insns[from];
	const struct path_insn *counts = &paths->insns[from];
	uint64_t address = paths->function->insns[to].address, flow = 0;

	if (insn_end(source) == address)
		flow = source->flow == FLOW_CALL ? counts->executed : counts->executed - counts->taken;
	if (source->flow != FLOW_JUMP)
		return flow;
	if (insn_has_target(source))
		return source->target == address ? flow + counts->taken : flow;
	for (uint32_t i = 0; i < counts->target_count; i++) {
		struct resolved_address resolved = code_resolve(paths->code, counts->targets[i].ip);

		if (resolved.image == paths->function->image && resolved.address == address)
			flow += (uint64_t)((double)counts->taken * (double)counts->targets[i].count /
					   (double)counts->branches);
	}
	return flow;
}

static bool is_in_loop(const struct graph *graph, uint32_t block, uint32_t loop)
{
	uint32_t inner = graph->blocks[block].loop;

	while (inner != NO_INDEX && inner > loop)
		inner = graph->loops[inner].parent;
	return inner == loop;
}

static void count_trips(struct paths *paths, const struct graph *graph)
{
	for (uint32_t i = 0; i < graph->loop_count; i++)
		paths->loops[i].trips = paths->insns[graph->blocks[graph->loops[i].header].first].executed;
	array_for_each (block, graph->blocks, graph->block_count) {
		if (block->loop == NO_INDEX || !paths->insns[block_last(block)].executed)
			continue;
		for (uint32_t i = 0; i < block->successor_count; i++) {
			uint32_t next = block->successors[i];
			uint64_t flow = paths_flow(paths, block_last(block), graph->blocks[next].first);

			for (uint32_t loop = block->loop; loop != NO_INDEX && !is_in_loop(graph, next, loop);
			     loop = graph->loops[loop].parent)
				paths->loops[loop].exits += flow;
		}
	}
}

/* A burst that starts or stops in a callee cannot be told from one that does so elsewhere. */
static void count_cuts(struct paths *paths, const struct graph *graph, uint64_t all_bursts,
		       struct arena *arena)
{
	bool *calls = arena_array(arena, bool, graph->loop_count);

	for (uint32_t i = 0; i < paths->function->insn_count; i++) {
		const struct path_insn *counts = &paths->insns[i];

		for (uint32_t loop = graph_block_at(graph, i)->loop; loop != NO_INDEX;
		     loop = graph->loops[loop].parent) {
			paths->loops[loop].cut_starts += counts->starts;
			paths->loops[loop].cut_ends += counts->stops;
			calls[loop] |= paths->function->insns[i].flow == FLOW_CALL;
		}
	}
	for (uint32_t i = 0; i < graph->loop_count; i++) {
		const struct block *header = &graph->blocks[graph->loops[i].header];
		const struct path_insn *first = &paths->insns[header->first];
		struct path_loop *loop = &paths->loops[i];

		loop->entries = (int64_t)(first->executed + first->stops - first->starts);
		array_for_each (from, header->predecessors, header->predecessor_count)
			if (is_in_loop(graph, *from, i))
				loop->entries -= (int64_t)paths_flow(paths, block_last(&graph->blocks[*from]),
								     header->first);
		if (calls[i])
			loop->cut_starts = loop->cut_ends = MIN(first->bursts, all_bursts);
	}
}

/*
 * Trips over exits is the average if few passes were cut. It also tends to that where they were cut at
 * random, which shows in as many entries as exits. Bursts that start in a loop and stop at a system call
 * after it are not so. What always holds is that the trips seen belong to so many passes, of which some had
 * more.
 */
struct trip_count path_loop_trips(const struct path_loop *loop)
{
	enum { EXITS_FOR_A_CUT = 5, EXITS_FOR_ESTIMATE = 20, EXITS_FOR_A_MISSING_ENTRY = 5 };
	uint64_t cuts = loop->cut_starts + loop->cut_ends, passes = loop->exits + loop->cut_ends;
	double exits = (double)loop->exits;

	if (loop->exits && loop->exits >= EXITS_FOR_A_CUT * cuts)
		return (struct trip_count){ TRIPS_COUNTED, (double)loop->trips / exits };
	if (loop->exits >= EXITS_FOR_ESTIMATE &&
	    EXITS_FOR_A_MISSING_ENTRY * fabs(exits - (double)loop->entries) <= exits)
		return (struct trip_count){ TRIPS_ESTIMATED, (double)loop->trips / exits };
	uint64_t fewer = cuts && passes && loop->trips ? (loop->trips - 1) / passes : 0;
	return (struct trip_count){ fewer ? TRIPS_MORE_THAN : TRIPS_UNKNOWN, (double)fewer };
}

/* A run that crosses a loop's edge shares its cycles out by instructions. */
static void time_trips(struct paths *paths, const struct graph *graph, const struct path_run *run)
{
	double cycles_each = (double)run->sums.cycles / (run->last - run->first + 1);

	for (uint32_t i = run->first; i <= run->last; i++) {
		uint32_t block = graph->block_of[i];

		for (uint32_t loop = graph->blocks[block].loop; loop != NO_INDEX;
		     loop = graph->loops[loop].parent) {
			paths->loops[loop].cycles += cycles_each;
			if (graph->loops[loop].header == block && graph->blocks[block].first == i)
				paths->loops[loop].timed_trips += (double)run->sums.timed_count;
		}
	}
}

void paths_build(struct paths *paths, const struct sampled_function *sampled, const struct function *function,
		 const struct graph *graph, uint32_t event, struct arena *arena)
{
	struct path_run *runs = arena_array(arena, struct path_run, sampled->counted[COUNTED_RUN].count);
	uint64_t *most_frequent = arena_array(arena, uint64_t, function->insn_count);

	*paths = (struct paths){
		.insns = arena_array(arena, struct path_insn, function->insn_count),
		.counter_count = sampled->profile->events[event].counters.count,
		.is_traced = branches_are_traced(&sampled->profile->events[event]),
		.function = function,
		.code = sampled->code,
	};
	for (uint32_t i = 0; i < function->insn_count; i++)
		paths->insns[i].last_covering = NO_INDEX;
	size_t count = gather_runs(paths, sampled, event, runs, arena);
	for (size_t i = 0; i < count; i++)
		spread_run(paths, &runs[i], most_frequent);
	gather_edges(paths, sampled, event, arena);
	if (!graph)
		return;
	paths->loops = arena_array(arena, struct path_loop, graph->loop_count);
	count_trips(paths, graph);
	if (paths->is_traced)
		count_cuts(paths, graph, sampled->profile->events[event].bursts, arena);
	for (size_t i = 0; i < count; i++)
		if (runs[i].first != NO_INDEX)
			time_trips(paths, graph, &runs[i]);
}

double path_runs_ipc(const struct path_run *runs, size_t count)
{
	double insns = 0, cycles = 0;

	array_for_each (run, runs, count) {
		if (run->first == NO_INDEX)
			continue;
		insns += (double)run->sums.timed_count * (run->last - run->first + 1);
		cycles += (double)run->sums.cycles;
	}
	return cycles > 0 ? insns / cycles : 0;
}
