/*
 * A circulation: a graph with a flow on each arc, in which as much leaves each node as enters it. An arc is
 * expected to draw its flow times its cost in samples. The likeliest flows for the samples that were drawn
 * are found by moving flow round one cycle at a time, so the graph is agreed with after every step.
 */
#pragma once

#include "base/arena.h"

struct arc {
	uint32_t from, to; /* nodes; an arc from a node to itself is ignored */
	double samples, cost, flow;
	bool is_preferred; /* by network_route() */
};

/* Every node that has an arc lies on a cycle through node 0. */
struct network {
	struct arc *arcs;
	uint32_t arc_count, node_count;
};

/*
 * Sends `demands[node]` from node 0 to each node, or `backwards` from each to node 0, by preferred arcs as
 * far as there are any. Adds what each arc carries to `loads`, and uses `demands` up.
 */
void network_route(const struct network *network, bool backwards, double *demands, double *loads,
		   struct arena *scratch);

/* Gives every arc a small flow, for network_fit() to start from. */
void network_seed(struct network *network, struct arena *scratch);

/* Brings the flows nearer to the likeliest, in a time that is about in proportion to the number of arcs. */
void network_fit(struct network *network);
