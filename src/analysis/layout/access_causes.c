#include "analysis/layout/access_causes.h"

#include "analysis/causes/claims/function_time.h"
#include "analysis/layout/usage.h"
#include "perfdata/records/data_source.h"
#include "profile/fields.h"

/* With only a timer, a smaller finding is too unsure to rule anything out. */
#define LEAST_VETO_PERCENT 2.0

#define OF_MEMORY (BIT(CAUSE_CACHE_MISS) | BIT(CAUSE_CONTENTION))

void layout_causes_ask(struct profile_spec *spec, const struct header *header)
{
	unsigned calls = spec->keep & KEEP_CALLS;

	/* These only serve to place the work of libraries. */
	evidence_ask(spec, header);
	spec->keep = (spec->keep & ~KEEP_CALLS) | calls;
	if (header->wall)
		spec_add_field(spec, &field_state);
}

static bool has_counters(const struct profile *profile)
{
	const struct header *header = profile->recording.header;

	for (size_t i = 0; i < profile->event_count; i++)
		if (profile->events[i].total.samples &&
		    measure_kind_of(header->events.items[i]) == MEASURES_MISSES)
			return true;
	array_for_each (hit, profile->hits, profile->hit_count)
		if (data_source_missed(profile_data_source(profile, hit)) != CHOICE_UNMADE)
			return true;
	return false;
}

/* A struct's misses may be spread over many lines, so where those can be seen none is too small. */
void layout_causes_init(struct layout_causes *causes, struct code_store *code, const struct profile *profile,
			const struct evidence *evidence)
{
	causes->has_counters = has_counters(profile);
	findings_init(
		&causes->findings, code, profile, evidence,
		(struct findings_request){ .percent_limit = causes->has_counters || evidence->bursts.count
								    ? 0
								    : LEAST_VETO_PERCENT });
	cause_sites_init(&causes->sites, &causes->findings);
}

void layout_causes_deinit(struct layout_causes *causes)
{
	cause_sites_deinit(&causes->sites);
	findings_deinit(&causes->findings);
}

double hit_time(const struct layout_causes *causes, const struct profile *profile, const struct hit *hit)
{
	uint32_t event = hit->key.context.event;

	if (!causes->findings.event)
		return hit_heat(profile, event, hit->tally.period);
	return event == causes->findings.event->index &&
			       profile_state(profile, &hit->key.context) == STATE_RUNNING
		       ? percent_of(hit->tally.period, causes->findings.period)
		       : 0;
}

void memory_time_add(struct memory_time *sum, const struct memory_time *more)
{
	sum->all += more->all;
	sum->judged += more->judged;
	sum->missed += more->missed;
	sum->contended += more->contended;
	sum->missing += more->missing;
	sum->open += more->open;
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		sum->of_cause[cause] += more->of_cause[cause];
}

static struct loop_causes *loop_of(const struct access_causes *function, uint32_t insn)
{
	const struct graph *graph = &function->model->graph;

	return &function->loops[MIN(graph_block_at(graph, insn)->loop, graph->loop_count)];
}

static void add_hits(struct access_causes *function, const struct sampled_function *attributed)
{
	const struct function *code = &function->model->function;

	vec_for_each (counted, &attributed->counted[COUNTED_HIT]) {
		uint32_t insn = function_insn_at(code, counted->address);
		double time = hit_time(function->causes, function->profile, counted->hit);

		if (insn == NO_INDEX)
			continue;
		function->insns[insn].time += time;
		loop_of(function, insn)->time += time;
		loop_of(function, insn)->on_accesses += code->insns[insn].access_count ? time : 0;
	}
}

/* Bursts that saw enough of a function may still have missed one of its loops. */
static void mark_judged(struct access_causes *function, const struct sampled_function *attributed)
{
	const struct searched_function *searched =
		table_find(&function->causes->findings.searched, &attributed->key);

	for (uint32_t i = 0; searched && i <= function->model->graph.loop_count; i++)
		function->loops[i].is_judged = function->causes->has_counters;
	vec_for_each (counted, &attributed->counted[COUNTED_RUN]) {
		uint32_t insn = function_insn_at(&function->model->function, counted->address);

		if (searched && searched->is_traced && insn != NO_INDEX)
			loop_of(function, insn)->is_judged = true;
	}
}

/* The time of a call's finding is not that of the loop's own instructions. */
static void add_site(struct access_causes *function, const struct cause_site *site)
{
	const struct function *code = &function->model->function;
	uint32_t insn = function_insn_at(code, site->address);
	enum cause cause = cause_of(site->finding->symptom);

	if (insn == NO_INDEX || code->insns[insn].flow == FLOW_CALL)
		return;
	struct loop_causes *loop = loop_of(function, insn);
	if (site->finding->candidates)
		loop->is_judged &= !(site->finding->candidates & OF_MEMORY);
	else if (cause == CAUSE_CACHE_MISS)
		function->insns[insn].missed += site->percent;
	else if (cause != CAUSE_KERNEL && cause != CAUSE_WAITING)
		loop->of_cause[cause] += site->percent;
	if (!site->finding->candidates && cause == CAUSE_CONTENTION)
		function->insns[insn].contended += site->percent;
}

void access_causes_init(struct access_causes *function, const struct layout_causes *causes,
			const struct sampled_function *attributed, const struct function_model *model,
			struct arena *arena)
{
	*function =
		(struct access_causes){ causes, attributed ? attributed->profile : NULL, model,
					arena_array(arena, struct insn_causes, model->function.insn_count),
					arena_array(arena, struct loop_causes, model->graph.loop_count + 1) };
	if (!attributed)
		return;
	add_hits(function, attributed);
	mark_judged(function, attributed);
	array_for_each (part, model->function.parts, model->function.part_count) {
		struct cause_site_run sites =
			cause_sites_in(&causes->sites, model->function.image,
				       (struct range){ part->symbol->start, part->symbol->end });

		array_for_each (site, sites.items, sites.count)
			add_site(function, site);
	}
}

struct memory_time access_time(const struct access_causes *function, uint32_t insn, const struct hit *hit)
{
	const struct insn_causes *own = &function->insns[insn];
	const struct loop_causes *loop = loop_of(function, insn);
	struct memory_time time = { .all = hit ? hit_time(function->causes, function->profile, hit) : 0 };
	double share = own->time > 0 ? time.all / own->time : !hit;

	if (loop->is_judged) {
		time.judged = time.all;
		time.missed = share * own->missed;
		time.missing = own->missed > 0 ? MAX(time.missed, time.all) : 0;
		time.contended = share * own->contended;
	}
	for (enum cause cause = 0; time.all > 0 && cause < CAUSE_COUNT; cause++)
		time.of_cause[cause] = time.all * loop->of_cause[cause] /
				       MAX(loop->on_accesses, MAX(loop->of_cause[cause], time.all));
	return time;
}

bool access_is_judged(const struct access_causes *function, uint32_t insn)
{
	return loop_of(function, insn)->is_judged;
}

/* Unoptimised or scalar code may wait for memory all the same. */
bool access_is_explained(const struct access_causes *function, uint32_t insn)
{
	const struct loop_causes *loop = loop_of(function, insn);
	double explained = loop->of_cause[CAUSE_MISPREDICT] + loop->of_cause[CAUSE_DEPENDENCY_CHAIN] +
			   loop->of_cause[CAUSE_SLOW_INSTRUCTION];

	return explained > 0 && function->insns[insn].missed <= 0 &&
	       loop->time - explained < loop->on_accesses / 2;
}
