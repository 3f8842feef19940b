#include "analysis/feedback/network.h"

#include <math.h>

#include "base/sort.h"

/* No flow is lowered below this, so that its cube stays a number. */
#define LEAST_FLOW 1e-12

/* A step that gains less than this, in the logarithm of the likelihood, is the last of its kind. */
#define SMALL_GAIN 1e-4

enum { MOST_SWEEPS = 6, MOST_STEPS = 4, VISITS_FOR_AN_ARC = 50 };

/* The arcs at each node. A link is twice an arc's index, plus one if the node is that arc's end. */
struct links {
	uint32_t *first; /* for each node, and one more */
	uint32_t *all;
};

static struct links links_of(const struct network *network, struct arena *scratch)
{
	struct links links = { arena_array(scratch, uint32_t, network->node_count + 2),
			       arena_array(scratch, uint32_t, 2 * (size_t)network->arc_count) };

	array_for_each (arc, network->arcs, network->arc_count) {
		links.first[arc->from + 2]++;
		links.first[arc->to + 2]++;
	}
	for (uint32_t node = 0; node < network->node_count; node++)
		links.first[node + 2] += links.first[node + 1];
	for (uint32_t i = 0; i < network->arc_count; i++) {
		links.all[links.first[network->arcs[i].from + 1]++] = 2 * i;
		links.all[links.first[network->arcs[i].to + 1]++] = 2 * i + 1;
	}
	return links;
}

static uint32_t far_end(const struct network *network, uint32_t link)
{
	return link & 1 ? network->arcs[link / 2].from : network->arcs[link / 2].to;
}

static uint32_t near_end(const struct network *network, uint32_t link)
{
	return far_end(network, link ^ 1);
}

/* A spanning tree that grows from node 0. */
struct tree {
	uint32_t *order, count; /* its nodes, each after its parent */
	uint32_t *links; /* for each node, the one from its parent */
	uint32_t *depths; /* 1 for node 0, and 0 for a node that is not in the tree */
};

static struct tree tree_start(const struct network *network, struct arena *scratch)
{
	struct tree tree = { arena_array(scratch, uint32_t, network->node_count), 1,
			     arena_array(scratch, uint32_t, network->node_count),
			     arena_array(scratch, uint32_t, network->node_count) };

	tree.depths[0] = 1;
	return tree;
}

static void tree_grow(struct tree *tree, const struct network *network, uint32_t link)
{
	uint32_t node = far_end(network, link);

	if (tree->depths[node])
		return;
	tree->depths[node] = tree->depths[near_end(network, link)] + 1;
	tree->links[node] = link;
	tree->order[tree->count++] = node;
}

void network_route(const struct network *network, bool backwards, double *demands, double *loads,
		   struct arena *scratch)
{
	struct links links = links_of(network, scratch);
	struct tree tree = tree_start(network, scratch);
	uint32_t *put_off = arena_array(scratch, uint32_t, network->arc_count), put_off_count = 0, taken = 0;

	for (uint32_t done = 0; done < tree.count; done++) {
		uint32_t node = tree.order[done];

		for (uint32_t at = links.first[node]; at < links.first[node + 1]; at++) {
			uint32_t link = links.all[at];

			if ((link & 1) != backwards)
				continue;
			if (network->arcs[link / 2].is_preferred)
				tree_grow(&tree, network, link);
			else
				put_off[put_off_count++] = link;
		}
		while (done + 1 == tree.count && taken < put_off_count)
			tree_grow(&tree, network, put_off[taken++]);
	}
	for (uint32_t i = tree.count - 1; i; i--) {
		uint32_t node = tree.order[i], link = tree.links[node];

		loads[link / 2] += demands[node];
		demands[near_end(network, link)] += demands[node];
	}
}

void network_seed(struct network *network, struct arena *scratch)
{
	const double least = 1e-4; /* of the flows that are added up here */
	double *flows = arena_array(scratch, double, network->arc_count);
	double *to_bring = arena_array(scratch, double, network->node_count);
	double *to_take = arena_array(scratch, double, network->node_count);

	for (uint32_t i = 0; i < network->arc_count; i++) {
		const struct arc *arc = &network->arcs[i];

		if (arc->from == arc->to)
			continue;
		flows[i] = (least + (arc->cost > 0 ? arc->samples / arc->cost : 0)) / network->arc_count;
		to_bring[arc->from] += flows[i];
		to_take[arc->to] += flows[i];
	}
	network_route(network, false, to_bring, flows, scratch);
	network_route(network, true, to_take, flows, scratch);
	for (uint32_t i = 0; i < network->arc_count; i++)
		network->arcs[i].flow = flows[i];
}

static uint32_t leader_of(uint32_t *leaders, uint32_t node)
{
	while (leaders[node] != node)
		node = leaders[node] = leaders[leaders[node]];
	return node;
}

/* The arcs, the busiest first. */
static struct ordered *order_by_flow(const struct network *network, struct arena *scratch)
{
	struct ordered *order = arena_array(scratch, struct ordered, network->arc_count);

	for (uint32_t i = 0; i < network->arc_count; i++) {
		float flow = (float)network->arcs[i].flow;
		uint32_t bits; /* of a positive number, they grow as it does */

		memcpy(&bits, &flow, sizeof bits);
		order[i] = (struct ordered){ ~bits, i };
	}
	sort_ordered(order, network->arc_count);
	return order;
}

/*
 * The tree of the busiest arcs. Each other arc closes a cycle with it, on which that arc has the least flow:
 * so it can be changed with little regard for the rest, and few sweeps are needed.
 */
static struct tree busiest_tree(const struct network *network, const struct ordered *order, bool *is_in_tree,
				struct arena *scratch)
{
	uint32_t *leaders = arena_array(scratch, uint32_t, network->node_count);
	struct links links = links_of(network, scratch);
	struct tree tree = tree_start(network, scratch);

	for (uint32_t node = 0; node < network->node_count; node++)
		leaders[node] = node;
	array_for_each (next, order, network->arc_count) {
		uint32_t from = leader_of(leaders, network->arcs[next->index].from);
		uint32_t to = leader_of(leaders, network->arcs[next->index].to);

		is_in_tree[next->index] = from != to;
		leaders[from] = to;
	}
	for (uint32_t done = 0; done < tree.count; done++)
		for (uint32_t at = links.first[tree.order[done]]; at < links.first[tree.order[done] + 1];
		     at++)
			if (is_in_tree[links.all[at] / 2])
				tree_grow(&tree, network, links.all[at]);
	return tree;
}

/* Stores the links of the cycle that an arc closes, in that arc's direction, and returns their number. */
static uint32_t cycle_of(const struct network *network, const struct tree *tree, uint32_t arc,
			 uint32_t *cycle)
{
	uint32_t from = network->arcs[arc].from, to = network->arcs[arc].to, count = 0;

	assert(tree->depths[from] && tree->depths[to]);
	cycle[count++] = 2 * arc;
	while (from != to) {
		bool is_from_deeper = tree->depths[from] >= tree->depths[to];
		uint32_t *deeper = is_from_deeper ? &from : &to, link = tree->links[*deeper];

		cycle[count++] = link ^ !is_from_deeper;
		*deeper = near_end(network, link);
	}
	return count;
}

/*
 * One step of Halley's method towards the least sum of cost * flow - samples * log(flow). It is exact where
 * one arc has all the samples. Returns about what was gained.
 */
static double move_flow(struct network *network, const uint32_t *cycle, uint32_t count)
{
	const double most_taken = 0.95, least_divisor = 1e-3;
	double slope = 0, curve = 0, bend = 0, room[2] = { INFINITY, INFINITY };

	array_for_each (link, cycle, count) {
		const struct arc *arc = &network->arcs[*link / 2];
		double sign = *link & 1 ? -1 : 1, inverse = 1 / arc->flow, pull = arc->samples * inverse;

		slope += sign * (arc->cost - pull);
		curve += pull * inverse;
		bend += sign * pull * inverse * inverse;
		room[*link & 1] = MIN(room[*link & 1], MAX(arc->flow - LEAST_FLOW, 0));
	}
	if (curve <= 0)
		return 0;
	double step = -slope / curve;
	step /= MAX(1 - step * bend / curve, least_divisor);
	step = MIN(MAX(step, -most_taken * room[0]), most_taken * room[1]);
	array_for_each (link, cycle, count)
		network->arcs[*link / 2].flow += *link & 1 ? -step : step;
	return fabs(step * slope);
}

void network_fit(struct network *network)
{
	struct arena scratch = { 0 };
	const struct ordered *order = order_by_flow(network, &scratch);
	bool *is_in_tree = arena_array(&scratch, bool, network->arc_count);
	struct tree tree = busiest_tree(network, order, is_in_tree, &scratch);
	uint32_t *cycle = arena_array(&scratch, uint32_t, network->node_count + 1);
	/* Cycles can be as long as the graph. The quietest are then left as they are. */
	int64_t visits_left = (int64_t)VISITS_FOR_AN_ARC * network->arc_count;
	double most_gain = INFINITY;

	for (unsigned sweep = 0; sweep < MOST_SWEEPS && most_gain >= SMALL_GAIN; sweep++) {
		most_gain = 0;
		for (uint32_t i = 0; i < network->arc_count && visits_left > 0; i++) {
			const struct arc *arc = &network->arcs[order[i].index];

			if (is_in_tree[order[i].index] || arc->from == arc->to)
				continue;
			uint32_t count = cycle_of(network, &tree, order[i].index, cycle);
			double gain = INFINITY;
			for (unsigned step = 0; step < MOST_STEPS && gain >= SMALL_GAIN; step++) {
				gain = move_flow(network, cycle, count);
				most_gain = MAX(most_gain, gain);
				visits_left -= count;
			}
		}
	}
	arena_deinit(&scratch);
}
