#include "analysis/feedback/block_network.h"

enum { FEWEST_TARGETS_OF_A_HUB = 8 };

struct known_hub {
	uint64_t hash; /* of its successors */
	uint32_t block;
};

struct network_builder {
	const struct function_model *model;
	const uint32_t *hubs;
	VEC(struct arc) arcs;
	bool *is_reached, *can_leave; /* for each block */
	uint32_t *stack;
};

static void add_arc(struct network_builder *builder, uint32_t from, uint32_t to, bool is_usual)
{
	vec_push(&builder->arcs, (struct arc){ from, to, .is_preferred = is_usual });
}

/* Marks all that a block leads to or, `backwards`, that leads to it. */
static void spread(struct network_builder *builder, bool *marks, uint32_t start, bool backwards)
{
	uint32_t count = 0;

	if (!marks[start])
		builder->stack[count++] = start;
	marks[start] = true;
	while (count) {
		const struct block *block = &builder->model->graph.blocks[builder->stack[--count]];
		const uint32_t *neighbours = backwards ? block->predecessors : block->successors;
		uint32_t neighbour_count = backwards ? block->predecessor_count : block->successor_count;

		array_for_each (next, neighbours, neighbour_count) {
			if (!marks[*next])
				builder->stack[count++] = *next;
			marks[*next] = true;
		}
	}
}

static bool is_padding(const struct function *function, const struct block *block)
{
	array_for_each (insn, function->insns + block->first, block->count)
		if (!(insn->flags & (INSN_NOP | INSN_INVALID)) && insn->flow != FLOW_TRAP)
			return false;
	return true;
}

/* Whether it ends in a trap, or in a call that does not return. */
static bool is_dead_end(const struct function_model *model, const struct block *block)
{
	enum insn_flow flow = model->function.insns[block_last(block)].flow;

	return !block->successor_count && flow != FLOW_RETURN && flow != FLOW_JUMP;
}

static bool may_leave(const struct function_model *model, const struct block *block)
{
	const struct insn *last = &model->function.insns[block_last(block)];

	return !block->successor_count || last->flow == FLOW_RETURN ||
	       (last->flow == FLOW_JUMP && insn_has_target(last) &&
		function_insn_at(&model->function, last->target) == NO_INDEX);
}

static void add_edges(struct network_builder *builder, uint32_t index)
{
	const struct function_model *model = builder->model;
	const struct block *blocks = model->graph.blocks, *block = &blocks[index];

	if (builder->hubs && builder->hubs[index] != index) {
		add_arc(builder, node_after(index), node_after(builder->hubs[index]), true);
		return;
	}
	array_for_each (next, block->successors, block->successor_count)
		add_arc(builder, node_after(index), node_before(*next),
			!blocks[*next].is_landing_pad && !is_dead_end(model, &blocks[*next]));
	if (may_leave(model, block)) {
		add_arc(builder, node_after(index), 0, true);
		spread(builder, builder->can_leave, index, true);
	}
}

struct network block_network_of(const struct function_model *model, const uint32_t *hubs,
				struct arena *scratch)
{
	const struct graph *graph = &model->graph;
	uint32_t count = graph->block_count;
	struct network_builder builder = { model, hubs, .is_reached = arena_array(scratch, bool, count),
					   arena_array(scratch, bool, count),
					   arena_array(scratch, uint32_t, count) };

	for (uint32_t i = 0; i < count; i++)
		add_arc(&builder, 0, 0, true);
	/* Code that no known edge reaches gets a way in of its own, and an endless loop a way out. */
	for (uint32_t i = 0; i < count; i++) {
		if (builder.is_reached[i] || (i && is_padding(&model->function, &graph->blocks[i])))
			continue;
		add_arc(&builder, 0, node_before(i), i == 0);
		spread(&builder, builder.is_reached, i, false);
	}
	for (uint32_t i = 0; i < count; i++) {
		if (!builder.is_reached[i])
			continue;
		builder.arcs.items[i] = (struct arc){ node_before(i), node_after(i), .is_preferred = true };
		add_edges(&builder, i);
	}
	for (uint32_t i = count; i--;) {
		if (!builder.is_reached[i] || builder.can_leave[i])
			continue;
		add_arc(&builder, node_after(i), 0, false);
		spread(&builder, builder.can_leave, i, true);
	}
	struct arc *arcs = vec_move_to_arena(&builder.arcs, scratch);
	return (struct network){ arcs, builder.arcs.count, 2 * count + 1 };
}

const uint32_t *block_hubs(const struct graph *graph, struct arena *scratch)
{
	uint32_t *hubs = arena_array(scratch, uint32_t, graph->block_count);
	struct table known = TABLE_OF(struct known_hub, hash);

	for (uint32_t i = 0; i < graph->block_count; i++) {
		const struct block *block = &graph->blocks[i];
		size_t size = block->successor_count * sizeof *block->successors;
		bool is_new;

		hubs[i] = i;
		if (block->successor_count < FEWEST_TARGETS_OF_A_HUB)
			continue;
		uint64_t hash = hash_bytes(block->successors, size);
		struct known_hub *hub = table_insert(&known, &hash, &is_new);
		if (is_new)
			hub->block = i;
		else if (graph->blocks[hub->block].successor_count == block->successor_count &&
			 memcmp(graph->blocks[hub->block].successors, block->successors, size) == 0)
			hubs[i] = hub->block;
	}
	table_deinit(&known);
	return hubs;
}
