#include "analysis/layout/stalls.h"

#include "analysis/layout/usage.h"
#include "base/patterns.h"
#include "perfdata/records/data_source.h"
#include "profile/fields.h"

/*
 * How many plain instructions an access may cost and still be a hit in the cache. The first one after a
 * branch also takes the time of a misprediction, or of fetching the code.
 */
enum { COST_OF_HIT = 8, COST_AFTER_BRANCH = 40 };

/* So many samples that are known not to be misses outweigh one that is. */
enum { HITS_FOR_A_MISS = 8, OTHERS_FOR_A_MISS = 3 };

/* A block with fewer plain instructions is judged together with those before it. */
enum { FEWEST_PLAIN = 3 };

enum sample_meaning *stalls_event_meanings(const struct header *header)
{
	static const char *const of_code[] = { "*branch*", "*br_*", "*icache*", "*[iI][tT][lL][bB]*",
					       "*instructions*" };
	static const char *const of_misses[] = { "*miss*", "*MISS*", "*refill*", "*faults*" };
	enum sample_meaning *meanings = xcalloc(header->events.count, sizeof *meanings);

	for (size_t i = 0; i < header->events.count; i++) {
		const char *name = header->events.items[i]->name;

		if (name && text_matches_any(name, of_code, ARRAY_SIZE(of_code)))
			meanings[i] = MEANS_NO_STALL;
		else if (name && text_matches_any(name, of_misses, ARRAY_SIZE(of_misses)))
			meanings[i] = MEANS_MISS;
	}
	return meanings;
}

static enum sample_meaning meaning_of(const struct stalls *stalls, const struct hit *hit)
{
	enum choice has_missed = data_source_missed(profile_data_source(stalls->profile, hit));

	if (has_missed == CHOICE_UNMADE)
		return stalls->meanings[hit->key.context.event];
	return has_missed == CHOICE_YES ? MEANS_MISS : MEANS_HIT;
}

static double heat_of(const struct stalls *stalls, const struct hit *hit)
{
	return hit_heat(stalls->profile, hit->key.context.event, hit->tally.period);
}

/* Branches are left out, since their samples go to the comparison before them. */
static bool is_plain(const struct insn *insn)
{
	return !insn->access_count && insn->flow == FLOW_NEXT && !(insn->flags & INSN_NOP);
}

void stalls_init(struct stalls *stalls, const struct profile *profile, const enum sample_meaning *meanings,
		 const struct sampled_function *sampled, const struct access_causes *causes,
		 struct arena *arena)
{
	const struct function *function = &causes->model->function;
	const struct graph *graph = &causes->model->graph;

	*stalls = (struct stalls){ profile, meanings, causes,
				   .own = arena_array(arena, struct plain_cost, graph->block_count),
				   .before = arena_array(arena, struct plain_cost, graph->block_count) };
	delays_init(&stalls->delays, function, graph, arena);
	if (!sampled)
		return;
	for (uint32_t i = 0; i < function->insn_count; i++)
		stalls->own[graph->block_of[i]].count += is_plain(&function->insns[i]);
	vec_for_each (counted, &sampled->counted[COUNTED_HIT]) {
		uint32_t insn = function_insn_at(function, counted->address);

		if (insn != NO_INDEX && is_plain(&function->insns[insn]) &&
		    meaning_of(stalls, counted->hit) == MEANS_TIME)
			stalls->own[graph->block_of[insn]].heat += heat_of(stalls, counted->hit);
	}
	for (uint32_t i = 0; i < graph->block_count; i++) {
		for (uint32_t j = 0; j < graph->blocks[i].predecessor_count; j++) {
			const struct plain_cost *from = &stalls->own[graph->blocks[i].predecessors[j]];

			stalls->before[i].heat += from->heat;
			stalls->before[i].count += from->count;
		}
	}
}

/* The way round a loop is foreseen. */
static bool follows_branch(const struct stalls *stalls, uint32_t insn)
{
	const struct graph *graph = stalls->delays.graph;
	const struct block *block = graph_block_at(graph, insn);

	if (insn != block->first)
		return stalls->delays.function->insns[insn - 1].flow == FLOW_CALL;
	return block->loop == NO_INDEX || graph->loops[block->loop].header != graph->block_of[insn];
}

/* Its time is not that of a miss, or cannot be told to be. */
static bool is_slow_anyway(const struct stalls *stalls, uint32_t insn)
{
	return delay_of(&stalls->delays, insn) == DELAY_WORK ||
	       delays_access_stays_cached(&stalls->delays, insn) || access_is_explained(stalls->causes, insn);
}

double stalls_of_code(const struct stalls *stalls, uint32_t insn)
{
	uint32_t block = stalls->delays.graph->block_of[insn];
	struct plain_cost plain = stalls->own[block];
	bool is_after_branch = follows_branch(stalls, insn);

	if (is_after_branch || plain.count < FEWEST_PLAIN) {
		plain.heat += stalls->before[block].heat;
		plain.count += stalls->before[block].count;
	}
	if (plain.heat <= 0 || access_is_judged(stalls->causes, insn) || is_slow_anyway(stalls, insn))
		return 0;
	return -plain.heat / plain.count * (is_after_branch ? COST_AFTER_BRANCH : COST_OF_HIT);
}

double stalls_of_hit(const struct stalls *stalls, uint32_t insn, const struct hit *hit)
{
	double heat = heat_of(stalls, hit);

	if (access_is_judged(stalls->causes, insn))
		return 0;
	switch (meaning_of(stalls, hit)) {
	case MEANS_MISS:
		return heat;
	case MEANS_HIT:
		return -heat / HITS_FOR_A_MISS;
	case MEANS_TIME:
		return is_slow_anyway(stalls, insn) ? -heat / OTHERS_FOR_A_MISS : heat;
	default:
		return -heat / OTHERS_FOR_A_MISS;
	}
}
