#include "code/flow/order.h"

/* Compiled code settles in two or three passes. The budget bounds the time for any other. */
enum { STEPS_PER_BLOCK = 512, SPARE_STEPS = 1 << 24 };

struct step {
	uint32_t block, next_successor;
};

/* Appends the blocks that `root` reaches to the `done` that are in order already. Returns the new number. */
static uint32_t add_tree(struct block_order *order, const struct graph *graph, uint32_t root, uint32_t done,
			 struct step *path)
{
	uint32_t depth = 1, end = done;

	path[0] = (struct step){ root, 0 };
	order->ranks[root].root = root;
	while (depth) {
		struct step *step = &path[depth - 1];
		const struct block *block = &graph->blocks[step->block];

		if (step->next_successor == block->successor_count) {
			order->blocks[end++] = path[--depth].block;
			continue;
		}
		uint32_t to = block->successors[block->successor_count - ++step->next_successor];
		if (order->ranks[to].root == NO_INDEX) {
			order->ranks[to].root = root;
			path[depth++] = (struct step){ to, 0 };
		}
	}
	for (uint32_t low = done, high = end - 1; low < high; low++, high--) {
		uint32_t block = order->blocks[low];

		order->blocks[low] = order->blocks[high];
		order->blocks[high] = block;
	}
	return end;
}

/* After Cooper, Harvey and Kennedy. `above` holds each position's immediate dominator, as a position. */
static bool improve_dominators(const struct block_order *order, const struct graph *graph, uint32_t *above,
			       int64_t *budget)
{
	bool changed = false;

	for (uint32_t at = 0; at < graph->block_count; at++) {
		uint32_t index = order->blocks[at], root = order->ranks[order->ranks[index].root].position;
		const struct block *block = &graph->blocks[index];
		uint32_t common = at == root || *budget < 0 ? root : NO_INDEX;

		for (uint32_t i = 0; i < block->predecessor_count && common != root; i++) {
			uint32_t other = order->ranks[block->predecessors[i]].position;

			if (!edge_counts(order, block->predecessors[i], index) || above[other] == NO_INDEX)
				continue;
			for (common = common == NO_INDEX ? other : common; common != other; --*budget) {
				if (common > other)
					common = above[common];
				else
					other = above[other];
			}
		}
		changed |= above[at] != common;
		above[at] = common;
	}
	return changed;
}

static void number_dominator_trees(struct block_order *order, uint32_t count, const uint32_t *above,
				   struct arena *arena)
{
	uint32_t *next = arena_array(arena, uint32_t, count), next_root = 0;

	for (uint32_t at = count; at--;) {
		struct block_rank *rank = &order->ranks[order->blocks[at]];

		rank->count++;
		if (above[at] != at)
			order->ranks[order->blocks[above[at]]].count += rank->count;
	}
	for (uint32_t at = 0; at < count; at++) {
		struct block_rank *rank = &order->ranks[order->blocks[at]];
		uint32_t *free_number = above[at] == at ? &next_root : &next[above[at]];

		rank->first = *free_number;
		*free_number += rank->count;
		next[at] = rank->first + 1;
	}
}

void block_order_find(struct block_order *order, const struct graph *graph, struct arena *arena)
{
	uint32_t count = graph->block_count, *above = arena_array(arena, uint32_t, count);
	struct step *path = arena_array(arena, struct step, count);
	int64_t budget = (int64_t)count * STEPS_PER_BLOCK + SPARE_STEPS;

	order->blocks = arena_array(arena, uint32_t, count);
	order->ranks = arena_array(arena, struct block_rank, count);
	for (uint32_t i = 0; i < count; i++)
		order->ranks[i].root = above[i] = NO_INDEX;
	for (uint32_t i = 0, done = 0; i < count; i++)
		if (order->ranks[i].root == NO_INDEX)
			done = add_tree(order, graph, i, done, path);
	for (uint32_t i = 0; i < count; i++)
		order->ranks[order->blocks[i]].position = i;
	while (improve_dominators(order, graph, above, &budget) && graph->loop_count)
		budget -= count;
	number_dominator_trees(order, count, above, arena);
}
