/*
 * The order in which data flows through a graph, and its dominators. Code that the entry does not reach forms
 * trees of its own, and edges from one tree into another are disregarded.
 */
#pragma once

#include "code/flow/graph.h"

struct block_order {
	uint32_t *blocks; /* in reverse postorder, tree by tree */
	struct block_rank {
		uint32_t position; /* in `blocks` */
		uint32_t root;
		uint32_t first, count; /* it dominates the blocks whose own `first` lies in this span */
	} * ranks;
};

void block_order_find(struct block_order *order, const struct graph *graph, struct arena *arena);

static inline bool edge_counts(const struct block_order *order, uint32_t from, uint32_t to)
{
	return order->ranks[from].root == order->ranks[to].root;
}

/* Whether every path to `b` passes through `a`. */
static inline bool block_dominates(const struct block_order *order, uint32_t a, uint32_t b)
{
	return order->ranks[b].first - order->ranks[a].first < order->ranks[a].count;
}
