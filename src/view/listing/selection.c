#include "view/listing/selection.h"

#include "code/locations.h"
#include "view/listing/inlined.h"
#include "view/listing/named.h"

struct function_candidate {
	const struct sampled_function *sampled;
	const char *only_inlined;
};

struct selector {
	struct lister *lister;
	struct table candidates;
	struct code_locations
		locations; /* the sampled places with their frames; empty until a name needs them */
};

static void add_candidate(void *context, const struct sampled_function *sampled, const char *only_inlined)
{
	struct selector *selector = context;

	if (!table_find(&selector->candidates, &((struct function_candidate){ sampled, NULL })))
		table_insert(&selector->candidates, &((struct function_candidate){ sampled, only_inlined }),
			     NULL);
}

static int in_order(const void *left, const void *right)
{
	const struct chosen *a = left, *b = right;

	int order = COMPARE(a->events.events[0]->index, b->events.events[0]->index);
	order = order ?: COMPARE(a->column, b->column) ?: COMPARE(b->period, a->period);
	return order ?: COMPARE(a->image->index, b->image->index) ?: COMPARE(a->symbol->start, b->symbol->start);
}

/* A function asked for by name is listed even if it only calls the sampled ones, or only branches. */
static bool is_involved(const struct lister *lister, const struct sampled_function *sampled,
			struct event_set events)
{
	struct sampled_function own = lister_function_part(sampled, events);

	vec_for_each (call, &own.counted[COUNTED_CALL])
		if (event_set_column(events, call->call->key.event) != NO_INDEX)
			return true;
	return lister_branches_column(lister, events) != NO_INDEX &&
	       sampled->counted[COUNTED_EXIT].count + sampled->counted[COUNTED_ENTRY].count +
		       sampled->counted[COUNTED_RUN].count;
}

static struct tally total_of(const struct selector *selector, const struct function_candidate *candidate,
			     struct event_set events, uint32_t column)
{
	struct tally total = { 0 };

	if (!candidate->only_inlined || lister_counts_branch_ends(selector->lister, events))
		return lister_function_total(selector->lister, candidate->sampled, events, column);
	struct sampled_function own = lister_function_part(candidate->sampled, events);
	vec_for_each (counted, &own.counted[COUNTED_HIT]) {
		const struct hit *hit = counted->hit;

		if (event_set_column(events, hit->key.context.event) == column &&
		    frame_is_within(locations_find(&selector->locations, hit->key.ip)->frames->inlined,
				    candidate->only_inlined))
			tally_add(&total, hit->tally);
	}
	return total;
}

static void consider(struct selection *selection, const struct selector *selector,
		     const struct function_candidate *candidate, struct event_set events,
		     double percent_limit, bool is_named)
{
	const struct lister *lister = selector->lister;
	const struct sampled_function *sampled = candidate->sampled;
	struct chosen chosen = { sampled->key.image, sampled->key.symbol, events, candidate->only_inlined, 0,
				 events.count };
	bool reaches_limit = percent_limit <= 0;
	uint64_t samples = 0;

	for (uint32_t column = events.count; column--;) {
		struct tally total = total_of(selector, candidate, events, column);

		samples += total.samples;
		reaches_limit |=
			percent_of(total.period, lister_event_total(lister, events, column).period) >=
			percent_limit;
		if (total.samples) {
			chosen.period = total.period;
			chosen.column = column;
		}
	}
	if (!samples && !(is_named && is_involved(lister, sampled, events)))
		return;
	if (!function_has_code(chosen.image, chosen.symbol))
		selection->unlisted_samples += samples;
	else if (!reaches_limit)
		selection->hidden_samples += samples;
	else
		vec_push(&selection->functions, chosen);
}

/* Each function is considered for the sets of events that were counted in it, which may be few of many. */
static void consider_all(struct selection *selection, const struct selector *selector, double percent_limit,
			 bool is_named)
{
	const struct lister *lister = selector->lister;
	/* By event, its set's place plus one; and by set, the last candidate that was considered for it. */
	uint32_t *set_of = xcalloc(lister->profile->recording.header->events.count, sizeof *set_of);
	const struct function_candidate **last = xcalloc(lister->event_set_count + 1, sizeof(void *));

	for (uint32_t i = 0; i < lister->event_set_count; i++) {
		for (uint32_t column = 0; column < lister->event_sets[i].count; column++) {
			selection->all_samples +=
				lister_event_total(lister, lister->event_sets[i], column).samples;
			set_of[lister->event_sets[i].events[column]->index] = i + 1;
		}
	}
	table_for_each (const struct function_candidate, candidate, &selector->candidates) {
		for (enum counted_kind kind = 0; kind < COUNTED_KINDS; kind++) {
			vec_for_each (counted, &candidate->sampled->counted[kind]) {
				uint32_t set = set_of[counted_event(kind, counted)];

				if (set && last[set] != candidate)
					consider(selection, selector, candidate, lister->event_sets[set - 1],
						 percent_limit, is_named);
				last[set] = candidate;
			}
		}
	}
	free(set_of);
	free((void *)last);
}

static void read_ahead(const struct selection *selection, struct lister *lister)
{
	bool *modules = code_module_set(lister->code);

	vec_for_each (chosen, &selection->functions)
		modules[chosen->image->index] = true;
	code_prepare(lister->code, modules, lister_needs(lister));
	free(modules);
}

struct error *selection_make(struct selection *selection, struct lister *lister, const char *const *names,
			     size_t name_count, double percent_limit)
{
	struct selector selector = { .lister = lister,
				     .candidates = TABLE_OF_KEYS(struct function_candidate) };
	struct error *error = NULL;

	*selection = (struct selection){ 0 };
	locations_init(&selector.locations);
	if (name_count)
		error = named_functions_visit(lister, &selector.locations, names, name_count, add_candidate,
					      &selector);
	for (size_t i = 0; !name_count && i < lister->functions.table.count; i++)
		add_candidate(&selector, table_at(&lister->functions.table, i), NULL);
	if (!error)
		consider_all(selection, &selector, percent_limit, name_count);
	vec_sort(&selection->functions, in_order);
	read_ahead(selection, lister);
	locations_deinit(&selector.locations);
	table_deinit(&selector.candidates);
	return error;
}

void selection_warn_of_untyped(const struct selection *selection, struct lister *lister)
{
	const struct image *hottest = NULL;
	double all = 0, untyped = 0;

	vec_for_each (chosen, &selection->functions) {
		bool has_types = typer_has_types(lister->code->typer, chosen->image, 0);

		all += (double)chosen->period;
		untyped += has_types ? 0 : (double)chosen->period;
		hottest = hottest || has_types ? hottest : chosen->image;
	}
	if (hottest && 100 * untyped >= UNTYPED_WORTH_WARNING * all)
		warnings_add(lister->code->warnings,
			     "%s has no DWARF debug data, so its accesses have no fields. " DEBUG_DATA_REMEDY,
			     hottest->request.path);
}
