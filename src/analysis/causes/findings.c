#include "analysis/causes/findings.h"

#include "analysis/causes/claims/claims.h"
#include "analysis/causes/details.h"
#include "analysis/causes/grouping.h"
#include "analysis/causes/model/bursts.h"
#include "analysis/causes/requests.h"
#include "analysis/causes/unexplained.h"
#include "analysis/causes/unoptimised.h"
#include "analysis/causes/waiting.h"
#include "analysis/ownership.h"
#include "code/symbol_names.h"

/*
 * The part of the limit that a function needs to be searched, since many may add up to one finding. Bursts
 * can blame one branch for the time of many small callees.
 */
#define LEAST_PART 0.125
#define LEAST_TRACED_PART 0.025

/* A binary's short functions are taken for unoptimised if the sure ones have this part of its other time. */
#define LEAST_UNOPTIMISED 0.25

/* Time without a cause is named from this many times the limit on. */
#define UNEXPLAINED_FACTOR 2.5

struct hot_function {
	const struct sampled_function *sampled;
	struct function_rest *rest;
	const struct function_model *model;
	double percent;
	enum optimisation optimisation;
};

struct cause_search {
	struct code_store *code;
	const struct evidence *evidence;
	struct measured_event measure;
	struct sampled_functions functions;
	struct trace trace;
	struct owners owners;
	struct requests requests;
	VEC(struct hot_function) hot;
	double (*shares)[UNOPTIMISED +
			 1]; /* for each module: the time of its functions by their optimisation */
	claim_list claims;
	double limit;
	struct arena arena;
};

/* Time if any event measures it; failing that, the first whose samples are causes themselves. */
static struct measured_event choose_measure(const struct profile *profile)
{
	struct measured_event best = { .kind = MEASURES_OTHER };

	for (size_t i = 0; i < profile->event_count; i++) {
		const struct event *event = profile->recording.header->events.items[i];
		enum measure_kind kind = measure_kind_of(event);

		if (profile->events[i].total.period && kind != MEASURES_OTHER &&
		    (!best.event || (kind == MEASURES_TIME && best.kind != MEASURES_TIME)))
			best = (struct measured_event){ event, kind, profile->events[i].total.period };
	}
	return best;
}

static void add_hot_function(struct cause_search *search, struct function_rest *rest)
{
	double least = search->limit * (search->trace.stretches ? LEAST_TRACED_PART : LEAST_PART);
	struct image *image = rest->key.image;
	struct hot_function hot = { table_find(&search->functions.table, &rest->key), rest,
				    .percent = percent_of(rest->period, search->measure.period) };

	if (hot.percent >= least && !binary_format(image->binary).is_kernel)
		hot.model = code_function(search->code, image, rest->key.symbol, &search->arena);
	if (!hot.model ||
	    sampled_function_warn_if_stale(hot.sampled, &hot.model->function, search->code->warnings))
		return;
	hot.optimisation = request_is_runtime(&image->request) ? OPTIMISED : optimisation_of(hot.model);
	search->shares[image->index][hot.optimisation] += hot.percent;
	vec_push(&search->hot, hot);
}

static bool is_listed(const struct function_rest *rest, const char *name)
{
	return name && rest->key.symbol && symbol_answers_to(rest->key.image, rest->key.symbol, name);
}

/* With bursts, or without optimisation, what is said of one function depends on the others. */
static void find_hot_functions(struct cause_search *search, const char *listed)
{
	size_t count = search->requests.rests.count;
	bool *is_added = arena_array(&search->arena, bool, count), needs_all = search->trace.stretches;
	bool has_listed = false;

	search->shares = arena_alloc(&search->arena, code_module_count(search->code), sizeof *search->shares);
	for (size_t i = 0; i < count && !needs_all; i++) {
		struct function_rest *rest = table_at(&search->requests.rests, i);

		is_added[i] =
			percent_of(rest->period, search->measure.period) >= search->limit * LEAST_PART &&
			is_listed(rest, listed);
		if (is_added[i])
			add_hot_function(search, rest);
		has_listed |= is_added[i];
	}
	vec_for_each (hot, &search->hot)
		needs_all |= hot->optimisation != OPTIMISED;
	for (size_t i = 0; i < count && (needs_all || !has_listed); i++)
		if (!is_added[i])
			add_hot_function(search, table_at(&search->requests.rests, i));
}

static bool is_unoptimised(const struct cause_search *search, const struct hot_function *hot)
{
	const double *shares = search->shares[hot->rest->key.image->index];

	return hot->optimisation == UNOPTIMISED ||
	       (hot->optimisation == MAYBE_UNOPTIMISED &&
		shares[UNOPTIMISED] > LEAST_UNOPTIMISED * shares[OPTIMISED]);
}

static bool is_called_directly(struct cause_search *search, const struct function_rest *rest)
{
	const struct stack *stack = rest->stacks.count ? rest->stacks.items[0]->key.stack : NULL;

	if (!stack || stack->depth < 2 || !stack->frames[1].is_return)
		return false;
	enum call_kind kind =
		calls_ending_at(&search->owners.calls, code_resolve(search->code, stack->frames[1])).kind;
	return kind == CALL_DIRECT || kind == CALL_BY_NAME;
}

static void search_functions(struct cause_search *search, struct table *searched)
{
	struct arena scratch = { 0 };

	vec_for_each (hot, &search->hot) {
		struct function_time ft = { .sampled = hot->sampled,
					    .measure = &search->measure,
					    .trace = &search->trace,
					    .least_percent = search->limit * LEAST_PART,
					    .is_threaded = hot->rest->is_threaded,
					    .may_be_threaded = search->evidence->has_threads,
					    .is_called_directly = is_called_directly(search, hot->rest),
					    .data_size = requests_data_size(&search->requests,
									    hot->rest->key.image),
					    .claims = &search->claims,
					    .arena = &scratch };

		function_time_init(&ft, hot->model, hot->percent);
		((struct searched_function *)table_insert(searched, &hot->rest->key, NULL))->is_traced =
			ft.is_traced;
		function_claims(&ft, is_unoptimised(search, hot));
		array_for_each (left, ft.left, ft.graph->block_count)
			hot->rest->unclaimed += hot->percent > 0 ? *left / hot->percent : 0;
		arena_reset(&scratch);
	}
	arena_deinit(&scratch);
}

/* What the named functions take themselves, or the whole if they are only inlined or only call. */
static double percent_of_named(const struct cause_search *search, const char *name)
{
	uint64_t period = 0;

	table_for_each (const struct sampled_function, sampled, &search->functions.table) {
		if (!sampled->key.symbol || !symbol_answers_to(sampled->key.image, sampled->key.symbol, name))
			continue;
		vec_for_each (counted, &sampled->counted[COUNTED_HIT])
			period += counted->hit->key.context.event == search->measure.event->index
					  ? counted->hit->tally.period
					  : 0;
	}
	return period ? percent_of(period, search->measure.period) : 100;
}

static void search_all(struct findings *findings, struct cause_search *search, const struct profile *profile,
		       struct findings_request request)
{
	search->limit = request.percent_limit *
			(request.function ? percent_of_named(search, request.function) / 100 : 1);
	if (findings->measures_time)
		bursts_model(&search->trace, search->evidence, search->code, profile->recording.name);
	search->requests = (struct requests){ &search->owners,
					      &search->functions,
					      profile,
					      search->evidence,
					      &search->trace,
					      &search->measure,
					      .least_percent = search->limit * LEAST_TRACED_PART };
	requests_claim(&search->requests, &search->claims);
	find_hot_functions(search, request.listed);
	search_functions(search, &findings->searched);
	finding_list all = group_claims(&search->claims, &search->requests, request.function, search->limit);
	find_waiting(&all, findings, &search->owners, profile, &search->measure, request.function);
	keep_findings(findings, &all, search->limit);
	vec_for_each (finding, &findings->decided)
		finding_add_details(finding, search->code, request.names_data, &findings->arena);
	if (request.names_data && findings->measures_time)
		find_unexplained(findings, &search->requests, request.function,
				 UNEXPLAINED_FACTOR * search->limit);
	findings->bursts = search->trace.stretches;
	requests_deinit(&search->requests);
}

/* The causes on a processor are sought in the running time alone. Shares are of all that is not idle. */
static const struct profile *measure_elapsed(struct findings *findings, struct cause_search *search,
					     const struct profile *profile)
{
	const struct event *wall = profile->recording.header->wall;

	waited_list_init(&findings->waited, &search->owners, &search->evidence->waiting, profile->wait_sites);
	search->measure =
		(struct measured_event){ wall, MEASURES_TIME,
					 profile->events[wall->index].total.period - findings->waited.idle };
	return &search->evidence->running;
}

void findings_init(struct findings *findings, struct code_store *code, const struct profile *profile,
		   const struct evidence *evidence, struct findings_request request)
{
	struct cause_search search = { code, evidence, .measure = choose_measure(profile) };

	*findings = (struct findings){ .searched = TABLE_OF(struct searched_function, key) };
	if (!search.measure.event)
		return;
	owners_init(&search.owners, code);
	if (profile->wait_sites)
		profile = measure_elapsed(findings, &search, profile);
	findings->event = search.measure.event;
	findings->period = search.measure.period;
	findings->measures_time = search.measure.kind == MEASURES_TIME;
	sampled_functions_init(&search.functions, code, profile);
	trace_init(&search.trace);
	search_all(findings, &search, profile, request);
	owners_deinit(&search.owners);
	trace_deinit(&search.trace);
	sampled_functions_deinit(&search.functions);
	vec_deinit(&search.hot);
	vec_deinit(&search.claims);
	arena_deinit(&search.arena);
}

void findings_deinit(struct findings *findings)
{
	vec_for_each (finding, &findings->decided)
		vec_deinit(&finding->sites);
	vec_for_each (finding, &findings->undecided)
		vec_deinit(&finding->sites);
	vec_deinit(&findings->decided);
	vec_deinit(&findings->undecided);
	vec_deinit(&findings->unexplained);
	waited_list_deinit(&findings->waited);
	table_deinit(&findings->searched);
	arena_deinit(&findings->arena);
}
