#include "analysis/attribution/skid.h"

#include <math.h>

/* A path with no samples on or before it counts as if each of its instructions had drawn this many. */
#define UNSEEN_HEAT 0.02

/* The samples that a block may be due, and by chance not have drawn. */
#define MISSED_SAMPLES 0.3

/* An instruction has stalled if it drew this many times the samples that are usual around it. */
#define STALL_RATIO 2.0

/* With no samples to go by: how many times a loop runs, and how many instructions a stall costs. */
enum { USUAL_TRIPS = 64, USUAL_STALL = 64 };

/* A way into a block. */
struct way {
	uint32_t insn; /* that is charged; NO_INDEX after a call */
	double usual; /* the samples that it would bring if nothing stalled */
	double taken; /* how often it is, on any scale */
	double stalling; /* that, times the chance that it ends in a stall */
};

/* The samples on a block's first instruction are those of the way that led there, if there are several. */
static double block_heat(const struct skid *skid, uint32_t index)
{
	const struct block *block = &skid->graph->blocks[index];
	bool repeats = block->successor_count == 2 &&
		       (block->successors[0] == index || block->successors[1] == index);
	uint32_t first = block->first + (block->predecessor_count > 1 && !repeats);
	double sum = 0;

	for (uint32_t i = first; i < block->first + block->count; i++) {
		bool may_be_stall = skid->samples[i] > 1 && i > block->first &&
				    delay_of(&skid->delays, i - 1) >= DELAY_MISS;

		sum += may_be_stall ? 1 + (double)skid->samples[i] / USUAL_STALL : (double)skid->samples[i];
	}
	return sum > 0 ? sum / (block->first + block->count - first) : 0;
}

void skid_init(struct skid *skid, const struct function *function, const struct graph *graph,
	       const uint64_t *samples, struct arena *arena)
{
	*skid = (struct skid){ function, graph, samples,
			       .heat = arena_array(arena, double, graph->block_count) };
	skid->stall_chances = arena_array(arena, double, graph->block_count);
	delays_init(&skid->delays, function, graph, arena);
	for (uint32_t i = 0; samples && i < graph->block_count; i++)
		skid->heat[i] = block_heat(skid, i);
}

/* A short block may have run without drawing a sample, if the one before it drew few. */
static double likely_heat(const struct skid *skid, uint32_t index)
{
	const struct block *block = &skid->graph->blocks[index];

	if (skid->heat[index] > 0 || block->predecessor_count != 1)
		return skid->heat[index];
	return MIN(skid->heat[*block->predecessors] / 2, MISSED_SAMPLES / block->count);
}

/* A block's runs are shared among its successors by their own heat. */
static double estimate_edge(const struct skid *skid, uint32_t from, uint32_t to)
{
	const struct block *block = &skid->graph->blocks[from];
	double heat = likely_heat(skid, from);

	if (block->successor_count != 2)
		return heat / block->successor_count;
	uint32_t other = block->successors[block->successors[0] == to];
	double here = skid->heat[to] + UNSEEN_HEAT, there = likely_heat(skid, other) + UNSEEN_HEAT;

	/* A block with no other way in tells how often that way was taken, though roughly. */
	if (skid->graph->blocks[other].predecessor_count == 1)
		return MAX(heat - there, heat * heat / (heat + there) / 4);
	return heat * here / (here + there);
}

/* The instruction that stands for `at`, or NO_INDEX if a callee ran after it. */
static uint32_t charged_insn(const struct skid *skid, uint32_t at)
{
	const struct insn *insn = &skid->function->insns[at];

	if (insn->flow == FLOW_CALL)
		return NO_INDEX;
	bool is_fused = insn->flow == FLOW_JUMP && insn->flags & INSN_CONDITIONAL &&
			at > graph_block_at(skid->graph, at)->first && insn[-1].flags & INSN_FUSIBLE;
	return at - is_fused;
}

/* Of a block's end, relative to one another. A callee ends in a return, which is a branch. */
static double stall_chance(const struct skid *skid, uint32_t block)
{
	static const double chances[] = { [DELAY_NONE] = 0.01,
					  [DELAY_CACHED] = 0.03,
					  [DELAY_BRANCH] = 0.05,
					  [DELAY_MISS] = 1,
					  [DELAY_WORK] = 1 };
	uint32_t last = block_last(&skid->graph->blocks[block]), charged = charged_insn(skid, last);

	if (!skid->samples || charged == NO_INDEX)
		return chances[DELAY_BRANCH];
	if (skid->stall_chances[block] <= 0) {
		enum delay own = delay_of(&skid->delays, last), fused = delay_of(&skid->delays, charged);

		skid->stall_chances[block] = chances[MAX(own, fused)];
	}
	return skid->stall_chances[block];
}

static bool enters_loop(const struct graph *graph, uint32_t from, uint32_t to)
{
	uint32_t outer = graph->blocks[from].loop, inner = graph->blocks[to].loop;

	return inner != NO_INDEX && graph->loops[inner].header == to &&
	       (outer == NO_INDEX || graph->loops[outer].depth < graph->loops[inner].depth);
}

/* A factor that falls steeply below 1 where the join has more samples than mispredictions could explain. */
static double credibility_without_miss(const struct skid *skid, const struct way *way, uint32_t to)
{
	const struct block *block = &skid->graph->blocks[to];
	double most = (way->usual + MISSED_SAMPLES) * USUAL_STALL;
	double samples = skid->samples ? (double)skid->samples[block->first] : 0;

	/* All the samples of a short loop may fall on its head. */
	if (samples <= most || (block->loop != NO_INDEX && skid->graph->loops[block->loop].header == to))
		return 1;
	return pow(most / samples, 4);
}

static struct way way_in(const struct skid *skid, uint32_t from, uint32_t to, bool by_counts)
{
	const struct block *blocks = skid->graph->blocks;
	uint32_t last = block_last(&blocks[from]);
	struct way way = { charged_insn(skid, last), .usual = estimate_edge(skid, from, to) };

	if (by_counts)
		way.taken = (double)paths_flow(skid->paths, last, blocks[to].first);
	else
		way.taken = way.usual + UNSEEN_HEAT / (enters_loop(skid->graph, from, to) ? USUAL_TRIPS : 1);
	double chance = stall_chance(skid, from);

	way.stalling = way.taken * chance * (chance < 1 ? credibility_without_miss(skid, &way, to) : 1);
	return way;
}

static struct way all_ways_in(const struct skid *skid, uint32_t to, bool by_counts)
{
	const struct block *block = &skid->graph->blocks[to];
	struct way all = { 0 };

	for (uint32_t i = 0; i < block->predecessor_count; i++) {
		struct way way = way_in(skid, block->predecessors[i], to, by_counts);

		all.usual += way.usual;
		all.taken += way.taken;
		all.stalling += way.stalling;
	}
	return all;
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

static size_t share_among_ways(const struct skid *skid, uint32_t to, struct skid_share *shares)
{
	const struct block *block = &skid->graph->blocks[to];
	bool by_counts = skid->paths;
	struct way all = all_ways_in(skid, to, by_counts);
	size_t count = 0;

	if (all.taken <= 0) {
		by_counts = false;
		all = all_ways_in(skid, to, by_counts);
	}
	double samples = skid->samples ? (double)skid->samples[block->first] : 0;
	double stalled = samples > STALL_RATIO * all.usual ? 1 - STALL_RATIO * all.usual / samples : 0;
	double of_callees = 0, kept = 0;

	for (uint32_t i = 0; i < block->predecessor_count; i++) {
		struct way way = way_in(skid, block->predecessors[i], to, by_counts);
		double share = (1 - stalled) * way.taken / all.taken + stalled * way.stalling / all.stalling;

		of_callees += way.insn == NO_INDEX ? share : 0;
		count = add_share(shares, count, (struct skid_share){ way.insn, share });
	}
	for (size_t i = 0; i < count; i++)
		kept += shares[i].share;
	for (size_t i = 0; i < count; i++)
		shares[i].share *= (1 - of_callees) / kept;
	return count;
}

size_t skid_shares(const struct skid *skid, uint32_t sampled, struct skid_share shares[SKID_MAX_SHARES])
{
	uint32_t index = skid->graph->block_of[sampled];
	const struct block *block = &skid->graph->blocks[index];

	/* The interrupt comes between two of its rounds. */
	if (skid->function->insns[sampled].flags & INSN_REPEATED)
		return add_share(shares, 0, (struct skid_share){ sampled, 1 });
	if (sampled == block->first && block->predecessor_count != 1)
		return share_among_ways(skid, index, shares);
	uint32_t before =
		sampled > block->first ? sampled - 1 : block_last(&skid->graph->blocks[*block->predecessors]);

	return add_share(shares, 0, (struct skid_share){ charged_insn(skid, before), 1 });
}
