#include "view/page/flow.h"

static double block_share(const struct listing_costs *costs, const struct block *block)
{
	struct tally sum = { 0 };

	for (uint32_t i = block->first; i <= block_last(block); i++)
		tally_add(&sum, *costs_at(costs, costs->of_lines, i));
	return costs_percent(costs, sum, 0, (struct percent_type){ 0 });
}

struct flow flow_of(const struct listing_costs *costs, struct arena *arena)
{
	const struct graph *graph = &costs->listing->graph;
	struct flow flow = { .shares = arena_array(arena, double, graph->block_count) };
	uint64_t largest = 0;

	for (uint32_t i = 0; i < graph->block_count; i++) {
		flow.shares[i] = block_share(costs, &graph->blocks[i]);
		flow.edge_count += graph->blocks[i].successor_count;
	}
	struct flow_edge *edge = flow.edges = arena_array(arena, struct flow_edge, flow.edge_count);
	for (uint32_t from = 0; from < graph->block_count; from++) {
		const struct block *block = &graph->blocks[from];

		for (uint32_t i = 0; i < block->successor_count; i++, edge++) {
			*edge = (struct flow_edge){ .from = from, .to = block->successors[i] };
			if (costs->paths)
				edge->count = paths_flow(costs->paths, block_last(block),
							 graph->blocks[edge->to].first);
			largest = MAX(largest, edge->count);
		}
	}
	flow.is_counted = largest;
	for (edge = flow.edges; edge < flow.edges + flow.edge_count; edge++)
		edge->heat = largest ? percent_of(edge->count, largest)
				     : MIN(flow.shares[edge->from], flow.shares[edge->to]);
	return flow;
}
