#include "analysis/causes/claims/function_time.h"

#include "analysis/attribution/attribution.h"
#include "base/patterns.h"
#include "code/function_model.h"

enum { NEAR = 4, FEWEST_BURSTS = 3 };

/* The bursts must have spent this part of a function's due in it. They end early at some instructions. */
#define LEAST_COVERAGE 0.1

/* Of the ways into a block. */
#define ONLY_WAY 0.9

enum measure_kind measure_kind_of(const struct event *event)
{
	static const char *const of_time[] = { "*cycles*", "*CLK_UNHALTED*", "*clk_unhalted*", "ibs_op*" };
	static const char *const of_branches[] = { "*branch*miss*", "*br_mis*", "*BR_MIS*", "*brn_misp*" };
	static const char *const of_code[] = { "*icache*", "*[iI][tT][lL][bB]*", "*stalled*" };
	static const char *const of_misses[] = { "*miss*", "*MISS*", "*refill*", "*mem-loads*", "memory" };

	if (event->is_traced || event->is_auxiliary ||
	    text_matches_any(event->name, of_code, ARRAY_SIZE(of_code)))
		return MEASURES_OTHER;
	if (text_matches_any(event->name, of_branches, ARRAY_SIZE(of_branches)))
		return MEASURES_BRANCH_MISSES;
	if (text_matches_any(event->name, of_misses, ARRAY_SIZE(of_misses)))
		return MEASURES_MISSES;
	if (event_is_clock(event) || text_matches_any(event->name, of_time, ARRAY_SIZE(of_time)))
		return MEASURES_TIME;
	return event->type == EVENT_SOFTWARE && strstr(event->name, "faults") ? MEASURES_FAULTS
									      : MEASURES_OTHER;
}

static void find_paths(struct function_time *ft)
{
	if (!ft->sampled->counted[COUNTED_RUN].count)
		return;
	struct paths *paths = arena_new(ft->arena, struct paths);

	paths_build(paths, ft->sampled, ft->function, ft->graph,
		    counted_event(COUNTED_RUN, ft->sampled->counted[COUNTED_RUN].items), ft->arena);
	ft->paths = paths;
}

static void find_traced(struct function_time *ft)
{
	uint32_t bursts = 0;
	bool has_access = false;
	double cycles = 0;

	ft->traced = arena_array(ft->arena, struct traced_insn *, ft->function->insn_count);
	for (uint32_t i = 0; ft->trace->stretches && i < ft->function->insn_count; i++) {
		struct traced_insn *traced =
			trace_find(ft->trace, ft->function->image, ft->function->insns[i].address);

		if (!traced || !traced->executed)
			continue;
		ft->traced[i] = traced;
		cycles += traced_cycles(traced);
		has_access |= traced->access.count != 0;
		bursts = MAX(bursts, traced->access.bursts);
	}
	ft->is_traced = cycles > 0 && (bursts >= FEWEST_BURSTS || !has_access) &&
			percent_of(cycles, ft->trace->stretches) >= LEAST_COVERAGE * ft->total;
}

/* If not, the samples after a branch are the wait for the code that it leads to, and stay with that. */
static bool may_stall(const struct function_time *ft, uint32_t insn)
{
	const struct traced_insn *traced = ft->traced[insn];

	if (!ft->is_traced || !traced)
		return delay_of(&ft->skid.delays, insn) >= DELAY_MISS;
	const double *cycles = traced->cycles;
	return cycles[CYCLES_MISS] + cycles[CYCLES_SLOW] + cycles[CYCLES_SHARED] > cycles[CYCLES_WORK];
}

static void add_time(struct function_time *ft, uint32_t insn, double percent, bool is_exact)
{
	struct skid_share shares[SKID_MAX_SHARES];
	size_t count = is_exact ? 0 : skid_shares(&ft->skid, insn, shares);
	double rest = percent;

	ft->sampled_at[insn] += percent;
	array_for_each (share, shares, count) {
		ft->time[share->insn] += share->share * percent;
		ft->left[ft->graph->block_of[may_stall(ft, share->insn) ? share->insn : insn]] +=
			share->share * percent;
		rest -= share->share * percent;
	}
	ft->time[insn] += MAX(rest, 0);
	ft->left[ft->graph->block_of[insn]] += MAX(rest, 0);
}

/*
 * A stall's samples may also fall on the instructions that wait for its result. If its block runs on into
 * another that has hardly any other way in, the time of the first one there is taken back.
 */
static void take_back_stalls(struct function_time *ft)
{
	for (uint32_t index = 0; ft->is_traced && index + 1 < ft->graph->block_count; index++) {
		uint32_t last = block_last(&ft->graph->blocks[index]);
		const struct block *next = &ft->graph->blocks[index + 1];

		if (ft->function->insns[last].flow != FLOW_NEXT || !ft->traced[last] ||
		    !ft->traced[next->first] || !may_stall(ft, last) || may_stall(ft, next->first) ||
		    (double)ft->traced[last]->executed < ONLY_WAY * (double)ft->traced[next->first]->executed)
			continue;
		double taken = function_time_take(ft, index + 1, ft->time[next->first]);

		ft->left[index] += taken;
		ft->time[last] += taken;
		ft->time[next->first] -= taken;
	}
}

void function_time_init(struct function_time *ft, const struct function_model *model, double percent)
{
	const struct header *header = ft->sampled->profile->recording.header;
	uint32_t count = model->function.insn_count, event = ft->measure->event->index;
	uint64_t period = 0;

	ft->function = &model->function;
	ft->graph = &model->graph;
	ft->total = percent;
	ft->sampled_at = arena_array(ft->arena, double, count);
	ft->time = arena_array(ft->arena, double, count);
	ft->is_claimed = arena_array(ft->arena, bool, count);
	ft->left = arena_array(ft->arena, double, ft->graph->block_count);
	attribution_prepare_skid(&ft->skid, ft->sampled, ft->function, ft->graph, ft->arena);
	find_paths(ft);
	find_traced(ft);
	vec_for_each (counted, &ft->sampled->counted[COUNTED_HIT])
		period += counted->hit->key.context.event == event ? counted->hit->tally.period : 0;
	vec_for_each (counted, &ft->sampled->counted[COUNTED_HIT]) {
		uint32_t insn = function_insn_at(ft->function, counted->address);

		if (counted->hit->key.context.event == event && insn != NO_INDEX && period)
			add_time(ft, insn, percent * (double)counted->hit->tally.period / (double)period,
				 hit_precision(counted->hit, header) == PRECISION_EXACT);
	}
	take_back_stalls(ft);
}

double function_time_take(struct function_time *ft, uint32_t block, double percent)
{
	double taken = MIN(ft->left[block], MAX(percent, 0));

	ft->left[block] -= taken;
	return taken;
}

void function_time_claim(struct function_time *ft, uint32_t insn, struct claim claim)
{
	struct image *image = ft->function->image;
	uint64_t address = ft->function->insns[insn].address;

	if (claim.percent <= 0)
		return;
	claim.at = (struct resolved_address){ image, binary_symbol_at(image->binary, address), address };
	ft->is_claimed[insn] = true;
	vec_push(ft->claims, claim);
}

double function_time_near(const struct function_time *ft, uint32_t insn)
{
	double sum = 0;

	for (uint32_t i = insn; i < insn + NEAR && i <= block_last(graph_block_at(ft->graph, insn)); i++)
		sum += ft->time[i];
	return sum;
}

struct loop_region *function_regions(const struct function_time *ft)
{
	const struct graph *graph = ft->graph;
	struct loop_region *regions = arena_array(ft->arena, struct loop_region, graph->loop_count + 1);

	for (uint32_t i = 0; i < graph->block_count; i++) {
		struct loop_region *region = &regions[MIN(graph->blocks[i].loop, graph->loop_count)];

		vec_push(&region->blocks, i);
		region->time += ft->left[i];
	}
	for (uint32_t i = 0; i <= graph->loop_count; i++) {
		regions[i].loop = i < graph->loop_count ? i : NO_INDEX;
		regions[i].is_innermost = i < graph->loop_count;
		vec_move_to_arena(&regions[i].blocks, ft->arena);
	}
	for (uint32_t i = 0; i < graph->loop_count; i++) {
		struct loop_region *around = &regions[MIN(graph->loops[i].parent, graph->loop_count)];

		around->is_innermost = false;
		regions[i].outside = around->time;
	}
	return regions;
}

double region_left(const struct function_time *ft, const struct loop_region *region)
{
	double sum = 0;

	vec_for_each (block, &region->blocks)
		sum += ft->left[*block];
	return sum;
}

double region_take(struct function_time *ft, const struct loop_region *region, double share)
{
	double sum = 0;

	vec_for_each (block, &region->blocks)
		sum += function_time_take(ft, *block, share * ft->left[*block]);
	return sum;
}

uint32_t region_hottest(const struct function_time *ft, const struct loop_region *region)
{
	uint32_t hottest = ft->graph->blocks[region->blocks.items[0]].first;

	vec_for_each (block, &region->blocks)
		for_each_insn_of (i, &ft->graph->blocks[*block])
			hottest = ft->time[i] > ft->time[hottest] ? i : hottest;
	return hottest;
}
