/* What the processor itself reported: events that count misses, flags in branch stacks, and data sources. */
#include "analysis/attribution/attribution.h"
#include "analysis/causes/claims/claims.h"
#include "perfdata/records/data_source.h"
#include "profile/fields.h"

/* What a misprediction costs, to weigh a count of them against time; and what it can cost at most. */
#define MISPREDICTION_CYCLES 16.0
#define MISPREDICTION_NANOSECONDS 5.0
#define DEAREST_MISPREDICTION 3.0

#define LEAST_MISPREDICTED 5.0

enum { FEWEST_SAMPLES = 4, FEWEST_RECORDS = 20, INSNS_A_CYCLE = 3 };

/* An access is blamed if its share of the misses is at least this part of its share of the time. */
#define LEAST_SHARE_OF_MISSES 0.3

struct counted_access {
	double missed, hit,
		modified; /* in samples; the last are hits on a line that another core had written */
	double share; /* in percent of its event */
	const struct event *event;
};

static const struct event *event_of(const struct function_time *ft, const struct hit *hit)
{
	return ft->sampled->profile->recording.header->events.items[hit->key.context.event];
}

/* It is asked for each hit, and most are the measure's. */
static enum measure_kind kind_of(const struct function_time *ft, const struct event *event)
{
	return event == ft->measure->event ? ft->measure->kind : measure_kind_of(event);
}

/* In percent of the measure. */
static double cost_of_mispredictions(const struct function_time *ft, const struct hit *hit)
{
	const struct measured_event *measure = ft->measure;
	double each = event_of(ft, hit) == measure->event ? 1
		      : measure->kind != MEASURES_TIME	  ? 0
		      : event_is_clock(measure->event)	  ? MISPREDICTION_NANOSECONDS
							  : MISPREDICTION_CYCLES;

	return percent_of(each * (double)hit->tally.period, (double)measure->period);
}

double counted_mispredictions(const struct function_time *ft)
{
	const struct profile *profile = ft->sampled->profile;
	double sum = 0, unseen = -1;

	for (size_t i = 0; i < profile->event_count; i++) {
		struct hit one = { .key.context.event = i, .tally = profile->events[i].total };

		if (one.tally.samples && measure_kind_of(event_of(ft, &one)) == MEASURES_BRANCH_MISSES)
			unseen =
				FEWEST_SAMPLES * cost_of_mispredictions(ft, &one) / (double)one.tally.samples;
	}
	vec_for_each (counted, &ft->sampled->counted[COUNTED_HIT])
		if (unseen >= 0 && kind_of(ft, event_of(ft, counted->hit)) == MEASURES_BRANCH_MISSES)
			sum += cost_of_mispredictions(ft, counted->hit);
	return unseen < 0 ? unseen : DEAREST_MISPREDICTION * (sum + unseen);
}

static bool may_be_mispredicted(const struct insn *insn)
{
	return insn->flow != FLOW_NEXT && insn->flags & (INSN_CONDITIONAL | INSN_INDIRECT);
}

/* A sample that is not exact lies somewhere on the way that its branch led to. */
static void blame_branch(const struct function_time *ft, uint32_t insn, bool is_exact, double percent,
			 double *blame)
{
	const struct block *block = graph_block_at(ft->graph, insn);
	uint32_t branches = 0;

	if (is_exact) {
		blame[insn] += may_be_mispredicted(&ft->function->insns[insn]) ? percent : 0;
		return;
	}
	for (uint32_t i = insn; i-- > block->first;) {
		if (may_be_mispredicted(&ft->function->insns[i])) {
			blame[i] += percent;
			return;
		}
	}
	array_for_each (from, block->predecessors, block->predecessor_count)
		branches += may_be_mispredicted(&ft->function->insns[block_last(&ft->graph->blocks[*from])]);
	array_for_each (from, block->predecessors, block->predecessor_count) {
		uint32_t last = block_last(&ft->graph->blocks[*from]);

		blame[last] += may_be_mispredicted(&ft->function->insns[last]) ? percent / branches : 0;
	}
}

/* The time of a misprediction falls on its branch, and on the blocks that this leads to. */
static double take_around_branch(struct function_time *ft, uint32_t insn, double percent)
{
	const struct block *block = graph_block_at(ft->graph, insn);
	double around = ft->left[ft->graph->block_of[insn]];

	array_for_each (to, block->successors, block->successor_count)
		around += *to != ft->graph->block_of[insn] ? ft->left[*to] : 0;
	double share = around > percent ? percent / around : 1;
	double taken = function_time_take(ft, ft->graph->block_of[insn],
					  share * ft->left[ft->graph->block_of[insn]]);
	array_for_each (to, block->successors, block->successor_count)
		taken += *to != ft->graph->block_of[insn] ? function_time_take(ft, *to, share * ft->left[*to])
							  : 0;
	return taken;
}

/* Returns the percentage of the function's time that its mispredictions come to, by branch stacks. */
static double blame_by_records(const struct function_time *ft, uint32_t insn, double cycles,
			       struct cause_figures *figures)
{
	const struct path_insn *path = &ft->paths->insns[insn];

	if (path->branches < FEWEST_RECORDS || !path->mispredicted)
		return 0;
	/* Only taken branches are recorded; those that fall through are taken to be missed as often. */
	double missed =
		(double)path->mispredicted * (ft->function->insns[insn].flags & INSN_CONDITIONAL ? 2 : 1);
	figures->rate = percent_of(path->mispredicted, path->branches);
	figures->targets = path->target_count;
	figures->taken = ft->function->insns[insn].flags & INSN_CONDITIONAL
				 ? percent_of(path->taken, path->executed)
				 : 0;
	return figures->rate >= LEAST_MISPREDICTED ? ft->total * MISPREDICTION_CYCLES * missed / cycles : 0;
}

/* Those that the branch stacks saw the function take, by their own count or else by its instructions. */
static double recorded_cycles(const struct function_time *ft)
{
	const struct paths *paths = ft->paths;
	double cycles = 0;

	for (uint32_t i = 0; i < ft->function->insn_count; i++)
		cycles += (double)paths->insns[i].executed / INSNS_A_CYCLE +
			  2 * MISPREDICTION_CYCLES * (double)paths->insns[i].mispredicted;
	return MAX(cycles, (double)paths->cycles);
}

static void claim_branches(struct function_time *ft)
{
	const struct header *header = ft->sampled->profile->recording.header;
	double *blame = arena_array(ft->arena, double, ft->function->insn_count);
	double cycles =
		function_has_predictions(ft) && ft->measure->kind == MEASURES_TIME ? recorded_cycles(ft) : 0;
	const struct event *counter = NULL;

	vec_for_each (counted, &ft->sampled->counted[COUNTED_HIT]) {
		uint32_t insn = function_insn_at(ft->function, counted->address);

		if (insn == NO_INDEX || kind_of(ft, event_of(ft, counted->hit)) != MEASURES_BRANCH_MISSES)
			continue;
		counter = event_of(ft, counted->hit);
		blame_branch(ft, insn, hit_precision(counted->hit, header) == PRECISION_EXACT,
			     cost_of_mispredictions(ft, counted->hit), blame);
	}
	for (uint32_t i = 0; (counter || cycles > 0) && i < ft->function->insn_count; i++) {
		struct claim claim = { branch_symptom(&ft->function->insns[i]),
				       .figures = { BASIS_COUNTERS,
						    .event = counter ? counter->name : NULL } };
		double recorded = cycles > 0 ? blame_by_records(ft, i, cycles, &claim.figures) : 0;
		double percent = counter ? blame[i] : recorded;

		/* That of a call falls on its callees, which have no other claim to it. */
		claim.percent = claim.symptom == BRANCH_CALL || counter == ft->measure->event || percent <= 0
					? percent
					: take_around_branch(ft, i, percent);
		function_time_claim(ft, i, claim);
	}
}

static void count_access(const struct function_time *ft, const struct hit *hit, double share,
			 struct counted_access *access)
{
	const struct profile *profile = ft->sampled->profile;
	uint64_t source = profile_data_source(profile, hit);
	const struct event *event = event_of(ft, hit);
	bool has_missed = choice_or(data_source_missed(source), !(event->sample_type & SAMPLE_DATA_SRC) ||
									strcasestr(event->name, "miss"));
	double samples = share * (double)hit->tally.samples;

	access->hit += data_source_missed(source) == CHOICE_NO ? samples : 0;
	if (!has_missed)
		return;
	access->event = event;
	access->missed += samples;
	access->modified += data_source_is_hitm(source) ? samples : 0;
	access->share += share * percent_of(hit->tally.period, profile->events[event->index].total.period);
}

static struct counted_access *count_accesses(const struct function_time *ft)
{
	const struct header *header = ft->sampled->profile->recording.header;
	struct counted_access *accesses = NULL;

	vec_for_each (counted, &ft->sampled->counted[COUNTED_HIT]) {
		const struct event *event = event_of(ft, counted->hit);
		uint32_t insn = function_insn_at(ft->function, counted->address);
		struct skid_share shares[SKID_MAX_SHARES] = { { insn, 1 } };

		if (insn == NO_INDEX ||
		    !(event->sample_type & SAMPLE_DATA_SRC ? event->type != EVENT_SOFTWARE
							   : kind_of(ft, event) == MEASURES_MISSES))
			continue;
		size_t count = hit_precision(counted->hit, header) == PRECISION_EXACT
				       ? 1
				       : skid_shares(&ft->skid, insn, shares);
		accesses = accesses ? accesses
				    : arena_array(ft->arena, struct counted_access, ft->function->insn_count);
		array_for_each (share, shares, count)
			count_access(ft, counted->hit, share->share, &accesses[share->insn]);
	}
	return accesses;
}

static void claim_accesses(struct function_time *ft)
{
	const struct counted_access *accesses = count_accesses(ft);

	for (uint32_t i = 0; accesses && i < ft->function->insn_count; i++) {
		const struct counted_access *access = &accesses[i];

		if (ft->is_claimed[i] || !ft->function->insns[i].access_count ||
		    access->missed < FEWEST_SAMPLES || access->share < LEAST_SHARE_OF_MISSES * ft->time[i])
			continue;
		bool is_shared = 2 * access->modified > access->missed;
		double percent = access->event == ft->measure->event ? access->share : ft->time[i];
		struct cause_figures figures = {
			BASIS_COUNTERS, .event = access->event->name, .of_event = access->share,
			.rate = is_shared	  ? percent_of(access->modified, access->missed + access->hit)
				: access->hit > 0 ? percent_of(access->missed, access->missed + access->hit)
						  : 0
		};

		function_time_claim(
			ft, i,
			(struct claim){ is_shared ? SHARED_DATA : MISS_SCATTERED,
					.percent = function_time_take(ft, ft->graph->block_of[i], percent),
					.figures = figures });
	}
}

void claim_by_counters(struct function_time *ft)
{
	if (ft->measure->kind == MEASURES_FAULTS) {
		for (uint32_t i = 0; i < ft->function->insn_count; i++)
			function_time_claim(
				ft, i,
				(struct claim){
					KERNEL_FAULT, .percent = ft->time[i],
					.figures = { BASIS_COUNTERS, .event = ft->measure->event->name } });
		return;
	}
	claim_accesses(ft);
	if (!ft->is_traced)
		claim_branches(ft);
}
