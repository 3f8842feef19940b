/*
 * A function's graph as a circulation. Node 0 is all that lies outside the function. The first arcs are its
 * blocks, in their order; the next is its entry; the rest are its edges and its ways out.
 */
#pragma once

#include "analysis/feedback/network.h"
#include "code/function_model.h"

/*
 * Arcs that are seldom taken, as those to a landing pad or to abort() are, are not `is_preferred`.
 *
 * `hubs` is NULL, or from block_hubs(). A block whose hub is another then has just one arc, to that one's
 * end.
 */
struct network block_network_of(const struct function_model *model, const uint32_t *hubs,
				struct arena *scratch);

/*
 * For each block, the first with the same successors if these are many; else itself. In threaded code every
 * handler may jump to every other, and to go by way of one hub takes far fewer arcs.
 */
const uint32_t *block_hubs(const struct graph *graph, struct arena *scratch);

static inline uint32_t node_before(uint32_t block)
{
	return 2 * block + 1;
}

static inline uint32_t node_after(uint32_t block)
{
	return 2 * block + 2;
}

/* NO_INDEX for node 0. */
static inline uint32_t block_of_node(uint32_t node)
{
	return node ? (node - 1) / 2 : NO_INDEX;
}
