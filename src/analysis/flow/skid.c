#include "analysis/flow/skid.h"

/* With no samples to go by, a loop is taken to run this many times. */
enum { USUAL_TRIPS = 8, DEEPEST_COUNTED = 4 };

static uint32_t loop_depth(const struct graph *graph, uint32_t block)
{
	uint32_t loop = graph->blocks[block].loop;

	return loop == NO_INDEX ? 0 : graph->loops[loop].depth;
}

void skid_init(struct skid *skid, const struct function *function, const struct graph *graph,
	       const uint64_t *samples, struct arena *arena)
{
	*skid = (struct skid){ function, graph, arena_array(arena, double, graph->block_count), NULL, NULL };
	for (uint32_t i = 0; i < graph->block_count; i++) {
		const struct block *block = &graph->blocks[i];
		double sum = 0, guess = 1e-5; /* far below one sample */

		for (uint32_t j = 0; samples && j < block->count; j++)
			sum += (double)samples[block->first + j];
		for (uint32_t depth = MIN(loop_depth(graph, i), DEEPEST_COUNTED); depth; depth--)
			guess *= USUAL_TRIPS;
		skid->heat[i] = sum / block->count + guess;
	}
}

/* A block's runs are shared among its successors by their own heat. */
static double estimate_edge(const struct skid *skid, uint32_t from, uint32_t to)
{
	const struct block *block = &skid->graph->blocks[from];

	if (block->successor_count != 2)
		return skid->heat[from] / block->successor_count;
	return skid->heat[from] * skid->heat[to] /
	       (skid->heat[block->successors[0]] + skid->heat[block->successors[1]]);
}

/* The instruction that stands for `at`, or NO_INDEX if a callee ran after it. */
static uint32_t charged_insn(const struct skid *skid, uint32_t at)
{
	const struct insn *insn = &skid->function->insns[at];

	if (insn->flow == FLOW_CALL)
		return NO_INDEX;
	bool is_fused = insn->flow == FLOW_JUMP && insn->flags & INSN_CONDITIONAL &&
			at > skid->graph->blocks[skid->graph->block_of[at]].first &&
			insn[-1].flags & INSN_FUSIBLE;
	return at - is_fused;
}

/* Keeps the largest shares, in order. Returns their new number. */
static size_t add_share(struct skid_share *shares, size_t count, struct skid_share share)
{
	size_t at = count;

	if (share.insn == NO_INDEX || share.share <= 0)
		return count;
	for (; at && shares[at - 1].share < share.share; at--)
		if (at < SKID_MAX_SHARES)
			shares[at] = shares[at - 1];
	if (at < SKID_MAX_SHARES)
		shares[at] = share;
	return MIN(count + 1, SKID_MAX_SHARES);
}

static size_t weigh_edges(const struct skid *skid, uint32_t to, bool by_counts, struct skid_share *shares)
{
	const struct block *block = &skid->graph->blocks[to];
	size_t count = 0;

	for (uint32_t i = 0; i < block->predecessor_count; i++) {
		uint32_t from = block->predecessors[i], last = block_last(&skid->graph->blocks[from]);
		double weight = by_counts ? (double)skid->count_edge(skid->context, last, block->first)
					  : estimate_edge(skid, from, to);

		count = add_share(shares, count, (struct skid_share){ charged_insn(skid, last), weight });
	}
	return count;
}

size_t skid_shares(const struct skid *skid, uint32_t sampled, struct skid_share shares[SKID_MAX_SHARES])
{
	uint32_t block = skid->graph->block_of[sampled];
	size_t count = 0;
	double sum = 0;

	/* The interrupt comes between two of its rounds. */
	if (skid->function->insns[sampled].flags & INSN_REPEATED)
		return add_share(shares, 0, (struct skid_share){ sampled, 1 });
	if (sampled > skid->graph->blocks[block].first)
		return add_share(shares, 0, (struct skid_share){ charged_insn(skid, sampled - 1), 1 });
	if (skid->count_edge)
		count = weigh_edges(skid, block, true, shares);
	if (!count)
		count = weigh_edges(skid, block, false, shares);
	for (size_t i = 0; i < count; i++)
		sum += shares[i].share;
	for (size_t i = 0; i < count; i++)
		shares[i].share /= sum;
	return count;
}
