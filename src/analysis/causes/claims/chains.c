/* Code that takes far longer than its work, because each step waits for the result of the one before. */
#include "analysis/causes/claims/claims.h"

/* The chain must make the code this many times as slow. Without bursts, more is left to chance. */
#define LEAST_TIMES_TRACED 2.0
#define LEAST_TIMES_WALKED 2.4

enum { FEWEST_TRIPS = 48 };

struct chain_link {
	uint32_t index;
	const struct traced_insn *traced;
};

typedef VEC(struct chain_link) link_list;

static int compare_links(const void *left, const void *right)
{
	const struct chain_link *a = left, *b = right;

	return COMPARE(b->traced->on_chain, a->traced->on_chain) ?: COMPARE(a->index, b->index);
}

static bool loads(const struct traced_insn *traced)
{
	return traced->insn.access_count && traced->insn.accesses[0].flags & ACCESS_READ;
}

static enum symptom symptom_of_link(const struct traced_insn *traced)
{
	if (loads(traced) && 2 * traced->forwarded > traced->access.count)
		return CHAIN_STORES;
	if (traced->work.kind == WORK_FLOAT)
		return CHAIN_FLOAT;
	/* A load is on the chain only if it adds more to it than its operation does. */
	return loads(traced) && traced->work.latency <= 1 && traced->work.kind == WORK_MOVE ? CHAIN_LOADS
											    : CHAIN_INTEGER;
}

/* `links` are sorted. */
static struct claim describe(const struct function_time *ft, const link_list *links)
{
	double weights[SYMPTOMS_A_CAUSE] = { 0 };
	struct claim claim = { CHAIN_INTEGER, .figures.basis = ft->is_traced ? BASIS_BURSTS : BASIS_CODE };
	size_t names = 0;

	vec_for_each (link, links) {
		const char *name = function_mnemonic(ft->function, link->index);
		bool is_new =
			link->traced->on_chain > links->items[0].traced->on_chain / 8 && names < CHAIN_NAMES;

		weights[symptom_of_link(link->traced) - CHAIN_INTEGER] += link->traced->on_chain;
		for (size_t i = 0; i < names; i++)
			is_new &= strcmp(claim.figures.chain[i], name) != 0;
		if (is_new)
			claim.figures.chain[names++] = name;
	}
	for (enum symptom symptom = CHAIN_INTEGER; symptom <= CHAIN_STORES; symptom++)
		if (weights[symptom - CHAIN_INTEGER] > weights[claim.symptom - CHAIN_INTEGER])
			claim.symptom = symptom;
	/* The way through memory is the part that is easiest to do without. */
	if (3 * weights[CHAIN_STORES - CHAIN_INTEGER] > weights[claim.symptom - CHAIN_INTEGER])
		claim.symptom = CHAIN_STORES;
	return claim;
}

/* Without bursts, a chain counts only where nothing else could be the cause. */
static bool is_only_suspect(const struct function_time *ft, const struct loop_region *region,
			    const struct loop_walk *walk)
{
	return !walk->has_call && loop_is_long(ft, region, FEWEST_TRIPS) &&
	       loop_suspects(ft, walk) == BIT(CAUSE_DEPENDENCY_CHAIN);
}

static link_list links_of(const struct function_time *ft, const struct loop_region *region,
			  const struct loop_walk *walk)
{
	link_list links = { 0 };

	if (ft->is_traced) {
		vec_for_each (block, &region->blocks)
			for_each_insn_of (i, &ft->graph->blocks[*block])
				if (ft->traced[i])
					vec_push(&links, (struct chain_link){ i, ft->traced[i] });
	} else if (walk && is_only_suspect(ft, region, walk)) {
		vec_for_each (walked, &walk->path)
			vec_push(&links, (struct chain_link){ walked->index, walked->traced });
	}
	return links;
}

bool claim_chain(struct function_time *ft, const struct loop_region *region, const struct loop_walk *walk)
{
	link_list links = links_of(ft, region, walk);
	double chain = 0, work = 0, all = 0, on_chain = 0;

	vec_for_each (link, &links) {
		chain += link->traced->cycles[CYCLES_CHAIN];
		work += link->traced->cycles[CYCLES_WORK];
		all += traced_cycles(link->traced);
		on_chain += link->traced->on_chain;
	}
	/* Where the code mostly waits for something else, a shorter chain would gain nothing. */
	bool is_bound = on_chain > 0 &&
			chain + work >= (ft->is_traced ? LEAST_TIMES_TRACED : LEAST_TIMES_WALKED) * work &&
			2 * (chain + work) >= all && 2 * region_left(ft, region) >= region->time;

	if (is_bound) {
		vec_sort(&links, compare_links);
		struct claim claim = describe(ft, &links);
		double percent = region_take(ft, region, chain / (chain + work));

		claim.figures.times = (chain + work) / work;
		vec_for_each (link, &links) {
			claim.percent = percent * link->traced->on_chain / on_chain;
			function_time_claim(ft, link->index, claim);
		}
	}
	vec_deinit(&links);
	return is_bound;
}
