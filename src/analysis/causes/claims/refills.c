/*
 * Mispredictions by a timer alone. After one the pipeline is empty, and the first instruction on the right
 * way retires by itself. The samples then pile up on the second, although the first is too simple to take any
 * time. Code whose branches are foreseen has no such piles, or one at most.
 */
#include "analysis/causes/claims/claims.h"

/* The piles must come to this part of the time of the loops around them, and not all lie on one way. */
#define LEAST_PILED 0.2
#define LEAST_ON_OTHERS 0.25

enum { FEWEST_SAMPLES = 20 };

struct nest_piles {
	double time, sum, most;
	uint64_t samples;
};

/* What the block's second instruction has beyond the others. */
static double pile_at_start(const struct function_time *ft, const struct block *block)
{
	const struct insn *first = &ft->function->insns[block->first];
	const double *sampled = ft->sampled_at + block->first;
	double others = 0;

	if (block->count < 2 || sampled[1] <= 0 ||
	    (first->access_count && first->accesses[0].flags & ACCESS_READ) ||
	    insn_work_of(ft->function->image->isa, first).latency > 1)
		return 0;
	for (uint32_t i = 0; i < block->count; i++)
		others += i == 1 ? 0 : sampled[i];
	return MAX(sampled[1] - others / (block->count - 1), 0);
}

/* The branches that lead straight to the block. */
static uint32_t count_branches_to(const struct graph *graph, const struct block *block)
{
	uint32_t count = 0;

	array_for_each (from, block->predecessors, block->predecessor_count)
		count += graph->blocks[*from].successor_count > 1;
	return count;
}

/* A loop's first block also gets the samples of its last, and of whatever made that slow. */
static bool is_header(const struct graph *graph, uint32_t index)
{
	return graph->blocks[index].loop != NO_INDEX &&
	       graph->loops[graph->blocks[index].loop].header == index;
}

static uint32_t nest_of(const struct function_time *ft, const struct block *block)
{
	return block->loop == NO_INDEX ? ft->graph->loop_count : ft->skid.delays.loops[block->loop].outermost;
}

static void claim_pile(struct function_time *ft, uint32_t index, double pile, const struct nest_piles *nest)
{
	const struct block *block = &ft->graph->blocks[index];
	double percent = function_time_take(ft, index, pile) / count_branches_to(ft->graph, block);

	array_for_each (from, block->predecessors, block->predecessor_count) {
		const struct block *source = &ft->graph->blocks[*from];
		struct claim claim = {
			branch_symptom(&ft->function->insns[block_last(source)]), .percent = percent,
			.figures = { .stalled = percent_of(nest->sum, nest->time),
				     .targets = source->successor_count > 2 ? source->successor_count : 0 }
		};

		if (source->successor_count > 1)
			function_time_claim(ft, block_last(source), claim);
	}
}

void claim_refill_piles(struct function_time *ft)
{
	const struct graph *graph = ft->graph;
	struct nest_piles *nests = arena_array(ft->arena, struct nest_piles, graph->loop_count + 1);
	double *piles = arena_array(ft->arena, double, graph->block_count);

	/* The processor's own word counts for more. */
	if (function_has_predictions(ft) || counted_mispredictions(ft) >= 0)
		return;
	for (uint32_t i = 0; i < graph->block_count; i++) {
		const struct block *block = &graph->blocks[i];
		struct nest_piles *nest = &nests[nest_of(ft, block)];

		piles[i] = count_branches_to(graph, block) && !is_header(graph, i) ? pile_at_start(ft, block)
										   : 0;
		for_each_insn_of (j, block)
			nest->time += ft->sampled_at[j];
		nest->sum += piles[i];
		nest->most = MAX(nest->most, piles[i]);
		nest->samples += piles[i] > 0 ? ft->skid.samples[block->first + 1] : 0;
	}
	for (uint32_t i = 0; i < graph->block_count; i++) {
		const struct nest_piles *nest = &nests[nest_of(ft, &graph->blocks[i])];

		if (piles[i] > 0 && nest->samples >= FEWEST_SAMPLES &&
		    nest->sum >= LEAST_PILED * nest->time &&
		    nest->sum - nest->most >= LEAST_ON_OTHERS * nest->most)
			claim_pile(ft, i, piles[i], nest);
	}
}
