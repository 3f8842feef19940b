/* A listing's control-flow graph with the first event's costs on it. */
#pragma once

#include "view/listing/costs.h"

/*
 * With branch stacks, `heat` is the edge's count as a percentage of the largest in the function. Without them
 * nothing tells which way control went: it is then the share of the colder of the edge's ends.
 */
struct flow_edge {
	uint32_t from, to; /* blocks */
	uint64_t count;
	double heat;
};

struct flow {
	double *shares; /* of the function, in percent, for each block */
	struct flow_edge *edges;
	size_t edge_count;
	bool is_counted; /* from branch stacks */
};

struct flow flow_of(const struct listing_costs *costs, struct arena *arena);
