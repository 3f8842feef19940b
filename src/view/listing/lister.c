#include "view/listing/lister.h"

#include "analysis/data/callers.h"
#include "base/text.h"
#include "profile/fields.h"

struct error *lister_init(struct lister *lister, struct code_store *code, const struct header *header,
			  const struct listing_options *options)
{
	*lister = (struct lister){ .code = code, .options = *options };
	struct error *error = source_search_check(&options->sources);
	if (error)
		return error;
	lister->options.sources.symfs = code->search->symfs;
	lister->options.without_branches |= !header_has_branches(header);
	lister->options.counts_branch_ends &= options->asks_for_branch_ends || !header_has_bursts(header);
	lister->sources = sources_create(&lister->options.sources, code->warnings);
	return disassembler_create(&lister->options.disassembler, code->warnings, &lister->disassembler);
}

static void drop_profile(struct lister *lister)
{
	if (!lister->profile)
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
	array_for_each (follower, lister->followers, MAX_THREADS) {
		if (*follower)
			data_follower_deinit(*follower);
		free(*follower);
	}
	arena_deinit(&lister->arena);
}

void lister_ask(const struct lister *lister, const struct header *header, struct profile_spec *spec)
{
	spec->keep |= (lister->options.without_branches ? 0 : KEEP_EDGES | KEEP_RUNS) |
		      (header_has_call_chains(header) && !lister->options.without_calls ? KEEP_CALLS : 0);
	spec_add_if_recorded(spec, &field_data_source, header);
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
		if (lister->profile->events[set->events[i]->index].total.samples)
			kept[count++] = set->events[i];
	if (count)
		*set = (struct event_set){ kept, count };
}

void lister_take_profile(struct lister *lister, const struct profile *profile)
{
	const struct header *header = profile->recording.header;

	drop_profile(lister);
	lister->profile = profile;
	attribution_init(&lister->attribution, lister->code, profile,
			 (struct attribution_options){ .skid = lister->options.skid });
	lister->skid_note = attribution_skid_note(&lister->attribution);
	sampled_functions_init(&lister->functions, lister->code, &lister->attribution.profile);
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

/* Keeps of `modules` those in which a function of just that name was sampled. */
static void narrow_to_function(struct code_store *code, const struct profile *profile, bool *modules,
			       const char *name)
{
	bool *narrowed = code_module_set(code);
	const struct symbol *last = NULL;

	code_prepare(code, modules, 0);
	for (size_t i = 0; i < profile->hit_count; i++) {
		struct code_address ip = profile->hits[i].key.ip;

		if (!modules[ip.module] || narrowed[ip.module])
			continue;
		const struct symbol *symbol = code_resolve(code, ip).symbol;
		narrowed[ip.module] = symbol && symbol != last && text_equal(symbol->raw_name, name);
		last = symbol;
	}
	memcpy(modules, narrowed, code_module_count(code) * sizeof *modules);
	free(narrowed);
}

void lister_read_ahead(const struct lister *lister, const struct profile *profile, const char *function)
{
	bool *modules = code_module_set(lister->code);

	for (size_t i = 0; i < profile->hit_count; i++)
		modules[profile->hits[i].key.ip.module] = true;
	for (uint32_t module = 0; module < code_module_count(lister->code); module++)
		modules[module] &= code_admits_module(lister->code, module);
	if (function)
		narrow_to_function(lister->code, profile, modules, function);
	code_prepare(lister->code, modules, lister_needs(lister));
	free(modules);
}

uint32_t lister_branches_column(const struct lister *lister, struct event_set events)
{
	uint32_t first = NO_INDEX;

	for (uint32_t column = 0; column < events.count && !lister->options.without_branches; column++) {
		const struct event_profile *counted = &lister->profile->events[events.events[column]->index];

		if (counted->branches || branches_are_traced(counted))
			return column;
		if (first == NO_INDEX && event_has_branches(events.events[column]))
			first = column;
	}
	return first;
}

/* An event that has samples and no branches would have no figures then. */
bool lister_counts_branch_ends(const struct lister *lister, struct event_set events)
{
	if (!lister->options.counts_branch_ends || lister->profile->recording.header->merges_without_branches)
		return false;
	for (uint32_t column = 0; column < events.count; column++) {
		const struct event_profile *counted = &lister->profile->events[events.events[column]->index];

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
			tally_add(&total, counted->hit->tally);
		return total;
	}
	for (enum counted_kind kind = COUNTED_EXIT; kind <= COUNTED_ENTRY; kind++)
		vec_for_each (counted, &own.counted[kind])
			tally_add(&total, edge_tally(counted->edge));
	return total;
}

struct tally lister_event_total(const struct lister *lister, struct event_set events, uint32_t column)
{
	const struct event_profile *counted = &lister->profile->events[events.events[column]->index];

	return lister_counts_branch_ends(lister, events)
		       ? (struct tally){ 2 * counted->branches, 2 * counted->branches }
		       : counted->total;
}
