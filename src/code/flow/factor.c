#include "code/flow/factor.h"

enum { FEWEST_JUMPS = 3, FEWEST_CASES = 8 };

static bool same_successors(const struct block *a, const struct block *b)
{
	return a->successor_count == b->successor_count &&
	       memcmp(a->successors, b->successors, a->successor_count * sizeof *a->successors) == 0;
}

/* A block whose successors most of the blocks with many successors share, by majority vote; or NULL. */
static const struct block *find_commonest_jump(const struct graph *graph)
{
	const struct block *end = graph->blocks + graph->block_count, *leader = NULL;
	int64_t votes = 0;
	uint32_t jumps = 0;

	for (const struct block *block = graph->blocks; block < end; block++) {
		if (block->successor_count < FEWEST_CASES || block->count == 1)
			continue;
		votes += leader && same_successors(block, leader) ? block->successor_count
								  : -(int64_t)block->successor_count;
		if (votes < 0) {
			leader = block;
			votes = -votes;
		}
	}
	for (const struct block *block = graph->blocks; leader && block < end; block++)
		jumps += same_successors(block, leader);
	return jumps >= FEWEST_JUMPS ? leader : NULL;
}

const struct graph *graph_factor_gotos(const struct graph *graph, uint32_t insn_count, struct arena *arena)
{
	const struct block *jump = find_commonest_jump(graph);
	uint32_t hub = graph->block_count;

	if (!jump)
		return graph;
	struct graph *copy = arena_copy(arena, graph, sizeof *graph);
	const uint32_t *to_hub = arena_copy(arena, &hub, sizeof hub);

	copy->blocks = memcpy(arena_array(arena, struct block, ++copy->block_count), graph->blocks,
			      hub * sizeof *jump);
	copy->block_of = arena_copy(arena, graph->block_of, insn_count * sizeof *graph->block_of);
	array_for_each (block, copy->blocks, hub) {
		if (same_successors(block, jump)) {
			block->successors = to_hub;
			block->successor_count = 1;
		}
	}
	copy->blocks[hub] = *jump;
	copy->blocks[hub].first = block_last(jump);
	copy->blocks[hub].count = 1;
	copy->blocks[jump - graph->blocks].count--;
	copy->block_of[block_last(jump)] = hub;
	graph_find_predecessors(copy, arena);
	return copy;
}
