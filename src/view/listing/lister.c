#include "view/listing/lister.h"

#include "base/text.h"

struct error *lister_init(struct lister *lister, struct study *study, const struct listing_options *options)
{
	*lister = (struct lister){ .study = study, .options = *options };
	if (options->sources.strip && !options->sources.prefix)
		return error_usage(
			"--prefix-strip needs --prefix, the folder to put in place of what it strips");
	lister->options.sources.symfs = study->options.search.symfs;
	lister->options.without_branches |= !header_has_branches(study_header(study));
	lister->sources = sources_create(&lister->options.sources, study->code.warnings);
	return disassembler_create(&lister->options.disassembler, study->code.warnings,
				   &lister->disassembler);
}

static void drop_profile(struct lister *lister)
{
	if (!lister->is_counted)
		return;
	labels_deinit(&lister->labels);
	sampled_functions_deinit(&lister->functions);
	attribution_deinit(&lister->attribution);
}

void lister_warn(struct lister *lister)
{
	sources_warn_missing(lister->sources);
}

void lister_deinit(struct lister *lister)
{
	drop_profile(lister);
	if (lister->disassembler)
		disassembler_destroy(lister->disassembler);
	if (lister->sources) {
		lister_warn(lister);
		sources_destroy(lister->sources);
	}
	arena_deinit(&lister->arena);
}

unsigned lister_keep(const struct lister *lister)
{
	const struct header *header = study_header(lister->study);

	return (lister->options.without_branches ? 0 : KEEP_EDGES | KEEP_RUNS) |
	       (header_has_call_chains(header) && !lister->options.without_calls ? KEEP_CALLS : 0) |
	       (header_sample_type(header) & SAMPLE_DATA_SRC ? KEEP_DATA_SOURCE : 0);
}

unsigned lister_needs(const struct lister *lister)
{
	return (lister->options.without_source ? 0 : DEBUG_LINES | DEBUG_FRAMES | DEBUG_OBJECTS) |
	       (lister->options.with_types ? DEBUG_TYPES : 0);
}

/* One event always stays. */
static void drop_empty_events(struct lister *lister, struct event_set *set)
{
	const struct event **kept = arena_array(&lister->arena, const struct event *, set->count);
	uint32_t count = 0;

	for (uint32_t i = 0; i < set->count; i++)
		if (lister->study->profile.events[set->events[i]->index].total.samples)
			kept[count++] = set->events[i];
	if (count)
		*set = (struct event_set){ kept, count };
}

void lister_take_profile(struct lister *lister)
{
	const struct header *header = study_header(lister->study);

	drop_profile(lister);
	lister->is_counted = true;
	attribution_init(
		&lister->attribution, lister->study,
		(struct attribution_options){ .corrects_skid = lister->options.skid == SKID_MODE_ON });
	lister->skid_note = attribution_skid_note(&lister->attribution);
	sampled_functions_init(&lister->functions, lister->study, &lister->attribution.profile);
	if (header->events.count > 1)
		sampled_functions_order_by_event(&lister->functions);
	if (!lister->event_sets) {
		lister->event_set_count = event_sets_of(header, grouping_of(lister->options.groups),
							&lister->event_sets, &lister->arena);
		for (size_t i = 0; lister->options.skips_empty_events && i < lister->event_set_count; i++)
			drop_empty_events(lister, &lister->event_sets[i]);
	}

	labels_init(&lister->labels);
	table_for_each (const struct sampled_function, sampled, &lister->functions.table)
		if (sampled->key.symbol)
			labels_add_symbol(&lister->labels, sampled->key.image, sampled->key.symbol);
	labels_settle(&lister->labels);
}

struct forecast {
	struct lister *lister;
	bool lists_all;
	const char *function;
};

/* Keeps of `modules` those in which a function of just that name was sampled. */
static void narrow_to_function(struct study *study, bool *modules, const char *name)
{
	bool *narrowed = code_module_set(&study->code);
	const struct symbol *last = NULL;

	code_prepare(&study->code, modules, 0);
	for (size_t i = 0; i < study->profile.hit_count; i++) {
		struct code_address ip = study->profile.hits[i].key.ip;

		if (!modules[ip.module] || narrowed[ip.module])
			continue;
		const struct symbol *symbol = code_resolve(&study->code, ip).symbol;
		narrowed[ip.module] = symbol && symbol != last && text_equal(symbol->raw_name, name);
		last = symbol;
	}
	memcpy(modules, narrowed, study->code.slots.count * sizeof *modules);
	free(narrowed);
}

static void read_debug_data(void *context)
{
	const struct forecast *forecast = context;
	struct study *study = forecast->lister->study;

	if (!forecast->lists_all && !forecast->function)
		return;
	bool *modules = code_module_set(&study->code);
	for (size_t i = 0; i < study->profile.hit_count; i++)
		modules[study->profile.hits[i].key.ip.module] = true;
	for (uint32_t module = 0; module < study->code.slots.count; module++)
		modules[module] &= filter_admits_module(&study->filter, code_module(&study->code, module));
	if (!forecast->lists_all)
		narrow_to_function(study, modules, forecast->function);
	code_prepare(&study->code, modules, lister_needs(forecast->lister));
	free(modules);
}

static void take_profile(void *context)
{
	lister_take_profile(((struct forecast *)context)->lister);
}

struct error *lister_count(struct lister *lister, bool lists_all, const char *function)
{
	struct forecast forecast = { lister, lists_all, function };

	return study_count_and(lister->study, (struct count_options){ .keep = lister_keep(lister) },
			       &(struct study_sequel){ read_debug_data, take_profile, &forecast });
}

uint32_t lister_branches_column(const struct lister *lister, struct event_set events)
{
	uint32_t first = NO_INDEX;

	for (uint32_t column = 0; column < events.count && !lister->options.without_branches; column++) {
		if (lister->study->profile.events[events.events[column]->index].branches)
			return column;
		if (first == NO_INDEX && event_has_branches(events.events[column]))
			first = column;
	}
	return first;
}

/* An event that has samples and no branches would have no figures then. */
bool lister_counts_branch_ends(const struct lister *lister, struct event_set events)
{
	if (!lister->options.counts_branch_ends || study_header(lister->study)->merges_without_branches)
		return false;
	for (uint32_t column = 0; column < events.count; column++) {
		const struct event_profile *counted =
			&lister->study->profile.events[events.events[column]->index];

		if (counted->total.samples && !counted->branches &&
		    !event_has_branches(events.events[column]))
			return false;
	}
	return lister_branches_column(lister, events) != NO_INDEX;
}

struct sampled_function lister_function_part(const struct sampled_function *sampled, struct event_set events)
{
	struct range indices = { UINT64_MAX, 0 };

	for (uint32_t column = 0; column < events.count; column++) {
		indices.start = MIN(indices.start, events.events[column]->index);
		indices.end = MAX(indices.end, events.events[column]->index + 1);
	}
	return sampled_function_of_events(sampled, indices);
}

struct tally lister_function_total(const struct lister *lister, const struct sampled_function *sampled,
				   struct event_set events, uint32_t column)
{
	uint32_t event = events.events[column]->index;
	struct sampled_function own = sampled_function_of_events(sampled, (struct range){ event, event + 1 });
	struct tally total = { 0 };

	if (!lister_counts_branch_ends(lister, events)) {
		vec_for_each (counted, &own.counted[COUNTED_HIT])
			tally_add(&total, ((const struct hit *)counted->item)->tally);
		return total;
	}
	for (enum counted_kind kind = COUNTED_EXIT; kind <= COUNTED_ENTRY; kind++) {
		vec_for_each (counted, &own.counted[kind]) {
			const struct edge *edge = counted->item;

			tally_add(&total, (struct tally){ edge->count, edge->count });
		}
	}
	return total;
}

struct tally lister_event_total(const struct lister *lister, struct event_set events, uint32_t column)
{
	const struct event_profile *counted = &lister->study->profile.events[events.events[column]->index];

	return lister_counts_branch_ends(lister, events)
		       ? (struct tally){ 2 * counted->branches, 2 * counted->branches }
		       : counted->total;
}
