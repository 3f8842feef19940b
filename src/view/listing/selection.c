#include "view/listing/selection.h"

#include "code/locations.h"
#include "view/listing/inlined.h"
#include "view/listing/named.h"

struct candidate {
	const struct subject *subject;
	const char *only_inlined;
};

struct selector {
	struct lister *lister;
	struct table candidates;
	struct sites sites; /* the sampled places with their frames; empty until a name needs them */
};

static void add_candidate(void *context, const struct subject *subject, const char *only_inlined)
{
	struct selector *selector = context;

	if (!table_find(&selector->candidates, &((struct candidate){ subject, NULL })))
		table_insert(&selector->candidates, &((struct candidate){ subject, only_inlined }), NULL);
}

static int in_order(const void *left, const void *right)
{
	const struct chosen *a = left, *b = right;

	if (a->events.events != b->events.events)
		return COMPARE(a->events.events[0]->index, b->events.events[0]->index);
	if (a->column != b->column)
		return COMPARE(a->column, b->column);
	if (a->period != b->period)
		return COMPARE(b->period, a->period);
	return a->image != b->image ? COMPARE(a->image->index, b->image->index)
				    : COMPARE(a->symbol->start, b->symbol->start);
}

/*
 * A function that was asked for by name is listed even if it only calls the sampled ones, or only branches.
 */
static bool is_involved(const struct lister *lister, const struct subject *subject, struct event_set events)
{
	struct subject own = lister_subject_part(subject, events);

	vec_for_each (call, &own.evidence[EVIDENCE_CALL])
		if (event_set_column(events, ((const struct call_cost *)call->item)->key.event) != NO_INDEX)
			return true;
	return lister_branches_column(lister, events) != NO_INDEX &&
	       subject->evidence[EVIDENCE_EXIT].count + subject->evidence[EVIDENCE_ENTRY].count;
}

static struct tally total_of(const struct selector *selector, const struct candidate *candidate,
			     struct event_set events, uint32_t column)
{
	struct tally total = { 0 };

	if (!candidate->only_inlined || lister_counts_branch_ends(selector->lister, events))
		return lister_subject_total(selector->lister, candidate->subject, events, column);
	struct subject own = lister_subject_part(candidate->subject, events);
	vec_for_each (evidence, &own.evidence[EVIDENCE_HIT]) {
		const struct hit *hit = evidence->item;

		if (event_set_column(events, hit->key.origin.event) == column &&
		    frame_is_within(sites_find(&selector->sites, hit->key.place)->frames->inlined,
				    candidate->only_inlined))
			tally_add(&total, hit->tally);
	}
	return total;
}

static void consider(struct selection *selection, const struct selector *selector,
		     const struct candidate *candidate, struct event_set events, double percent_limit,
		     bool is_named)
{
	const struct lister *lister = selector->lister;
	const struct subject *subject = candidate->subject;
	struct chosen chosen = { subject->key.image, subject->key.symbol, events, candidate->only_inlined, 0,
				 events.count };
	bool reaches_limit = percent_limit <= 0;
	uint64_t samples = 0;

	for (uint32_t column = events.count; column--;) {
		struct tally total = total_of(selector, candidate, events, column);

		samples += total.samples;
		reaches_limit |= percent_of((double)total.period,
					    (double)lister_event_total(lister, events, column).period) >=
				 percent_limit;
		if (total.samples) {
			chosen.period = total.period;
			chosen.column = column;
		}
	}
	if (!samples && !(is_named && is_involved(lister, subject, events)))
		return;
	if (!listing_is_possible(chosen.image, chosen.symbol))
		selection->unlisted_samples += samples;
	else if (!reaches_limit)
		selection->hidden_samples += samples;
	else
		vec_push(&selection->functions, chosen);
}

/* Each function is considered for the sets of events that it has evidence of, which may be few of many. */
static void consider_all(struct selection *selection, const struct selector *selector, double percent_limit,
			 bool is_named)
{
	const struct lister *lister = selector->lister;
	/* By event, its set's place plus one; and by set, the last candidate that was considered for it. */
	uint32_t *set_of = xcalloc(study_header(lister->study)->events.count, sizeof *set_of);
	const struct candidate **last = xcalloc(lister->event_set_count + 1, sizeof(void *));

	for (uint32_t i = 0; i < lister->event_set_count; i++) {
		for (uint32_t column = 0; column < lister->event_sets[i].count; column++) {
			selection->all_samples +=
				lister_event_total(lister, lister->event_sets[i], column).samples;
			set_of[lister->event_sets[i].events[column]->index] = i + 1;
		}
	}
	table_for_each (const struct candidate, candidate, &selector->candidates) {
		for (enum evidence_kind kind = 0; kind < EVIDENCE_KINDS; kind++) {
			vec_for_each (evidence, &candidate->subject->evidence[kind]) {
				uint32_t set = set_of[evidence_event(kind, evidence)];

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
	bool *modules = program_module_set(&lister->study->program);

	vec_for_each (chosen, &selection->functions)
		modules[chosen->image->index] = true;
	program_prepare(&lister->study->program, modules, lister_needs(lister));
	free(modules);
}

struct error *selection_make(struct selection *selection, struct lister *lister, const char *const *names,
			     size_t name_count, double percent_limit)
{
	struct selector selector = { .lister = lister, .candidates = TABLE_OF_KEYS(struct candidate) };
	struct error *error = NULL;

	*selection = (struct selection){ 0 };
	sites_init(&selector.sites);
	if (name_count)
		error = named_functions_visit(lister, &selector.sites, names, name_count, add_candidate,
					      &selector);
	for (size_t i = 0; !name_count && i < lister->subjects.table.count; i++)
		add_candidate(&selector, table_at(&lister->subjects.table, i), NULL);
	if (!error)
		consider_all(selection, &selector, percent_limit, name_count);
	vec_sort(&selection->functions, in_order);
	read_ahead(selection, lister);
	sites_deinit(&selector.sites);
	table_deinit(&selector.candidates);
	return error;
}

void selection_warn_of_untyped(const struct selection *selection, struct lister *lister)
{
	const struct image *hottest = NULL;
	double all = 0, untyped = 0;

	vec_for_each (chosen, &selection->functions) {
		bool has_types = typer_has_types(lister->study->typer, chosen->image, 0);

		all += (double)chosen->period;
		untyped += has_types ? 0 : (double)chosen->period;
		hottest = hottest || has_types ? hottest : chosen->image;
	}
	if (hottest && 100 * untyped >= UNTYPED_WORTH_WARNING * all)
		warnings_add(lister->study->program.warnings,
			     "%s has no DWARF debug data, so its accesses have no fields. " DEBUG_DATA_REMEDY,
			     hottest->request.path);
}
