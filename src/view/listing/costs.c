#include "view/listing/costs.h"

#include "base/text.h"
#include "profile/fields.h"
#include "view/listing/inlined.h"

struct error *percent_type_parse(const char *text, struct percent_type *type)
{
	static const char spellings[] = "local-period global-period local-hits global-hits "
					"period-local period-global hits-local hits-global";
	int number = text ? text_word_number(spellings, text, strlen(text)) : 0;

	*type = (struct percent_type){ .is_global = number & 1, .by_hits = number & 2 };
	if (number >= 0)
		return NULL;
	return error_usage("--percent-type %s: write local-period, global-period, local-hits or global-hits",
			   text);
}

const char *percent_type_name(struct percent_type type)
{
	static const char *const names[2][2] = { { "local period", "local hits" },
						 { "global period", "global hits" } };

	return names[type.is_global][type.by_hits];
}

/* NO_INDEX unless the address is in a line that is counted. */
static uint32_t line_at(const struct listing_costs *costs, uint64_t address)
{
	uint32_t index = listing_line_at(costs->listing, address);

	return index != NO_INDEX && costs_cover(costs, index) ? index : NO_INDEX;
}

/* Adds to a line, and to the part, source line and loop that hold it directly. */
static void add(struct listing_costs *costs, uint64_t address, const struct sample_context *context,
		struct tally tally)
{
	uint32_t index = line_at(costs, address), column = event_set_column(costs->events, context->event);
	size_t width = costs->events.count;

	if (index == NO_INDEX || column == NO_INDEX)
		return;
	const struct listing_line *line = &costs->listing->lines[index];
	tally_add(&costs->of_function[column], tally);
	if (costs->of_recordings)
		tally_add(&costs->of_recordings[profile_recording(costs->listing->lister->profile, context) *
							width +
						column],
			  tally);
	tally_add(&costs->of_parts[line->part * width + column], tally);
	tally_add(&costs->of_lines[index * width + column], tally);
	if (line->source)
		tally_add(&costs->of_sources[line->source->index * width + column], tally);
	if (line->loop != NO_INDEX)
		tally_add(&costs->of_loops[line->loop * width + column], tally);
}

static void add_item(const struct listing_costs *costs, struct tally *array, size_t to, size_t from)
{
	for (uint32_t column = 0; column < costs->events.count; column++)
		tally_add(&array[to * costs->events.count + column], costs_at(costs, array, from)[column]);
}

/* Adds inlined lines to their calls, and loops to those around them. */
static void sum_outwards(struct listing_costs *costs)
{
	const struct listing *listing = costs->listing;

	for (uint32_t i = listing->source_count; i--;)
		if (listing->sources[i]->caller)
			add_item(costs, costs->of_sources, listing->sources[i]->caller->index, i);
	for (uint32_t i = listing->graph.loop_count; i--;)
		if (listing->graph.loops[i].parent != NO_INDEX)
			add_item(costs, costs->of_loops, listing->graph.loops[i].parent, i);
}

static void count_branch_ends(struct listing_costs *costs, const struct sampled_function *sampled)
{
	for (enum counted_kind kind = COUNTED_EXIT; kind <= COUNTED_ENTRY; kind++)
		vec_for_each (counted, &sampled->counted[kind])
			add(costs, counted->address, &counted->edge->key.context, edge_tally(counted->edge));
}

static void count_memory(struct listing_costs *costs, const struct counted_item *counted, struct arena *arena)
{
	const struct hit *hit = counted->hit;
	uint32_t index = line_at(costs, counted->address);

	if (index == NO_INDEX || event_set_column(costs->events, hit->key.context.event) == NO_INDEX)
		return;
	if (!costs->memory)
		costs->memory = arena_array(arena, struct line_memory, costs->listing->function.insn_count);
	costs->memory[index].samples += hit->tally.samples;
	costs->memory[index].weight += hit->weight;
	memory_levels_add(&costs->memory[index].levels, costs->listing->lister->profile, hit, false, arena);
}

static void count_hits(struct listing_costs *costs, const struct sampled_function *sampled,
		       struct arena *arena)
{
	vec_for_each (counted, &sampled->counted[COUNTED_HIT]) {
		const struct hit *hit = counted->hit;

		if (!costs->counts_branch_ends)
			add(costs, counted->address, &hit->key.context, hit->tally);
		if (hit->weight || profile_data_source(sampled->profile, hit))
			count_memory(costs, counted, arena);
	}
}

/* Without frame pointers, chains hold words that only look like return addresses: they follow no call. */
static void count_calls(struct listing_costs *costs, const struct sampled_function *sampled,
			struct arena *arena)
{
	const struct function *function = &costs->listing->function;
	uint32_t column = NO_INDEX;

	vec_for_each (counted, &sampled->counted[COUNTED_CALL]) {
		uint32_t own = event_set_column(costs->events, counted->call->key.event);

		column = MIN(column, own);
	}
	if (column == NO_INDEX)
		return;
	costs->calls_column = column;
	vec_for_each (counted, &sampled->counted[COUNTED_CALL]) {
		const struct call_cost *call = counted->call;
		uint32_t index = line_at(costs, counted->address);

		if (call->key.event != costs->events.events[column]->index || index == NO_INDEX)
			continue;
		const struct insn *insn = &function->insns[index];
		if ((insn->flow != FLOW_CALL && !(insn->flags & INSN_SYSCALL)) ||
		    (call->key.ip.is_return && insn_end(insn) != counted->address + 1))
			continue;
		if (!costs->of_calls)
			costs->of_calls = arena_array(arena, struct tally, function->insn_count);
		tally_add(&costs->of_calls[index], call->tally);
	}
}

static void find_stalls(struct listing_costs *costs, const struct sampled_function *sampled,
			struct arena *arena)
{
	const struct listing *listing = costs->listing;

	uint64_t *imprecise = NULL;
	struct skid_share shares[SKID_MAX_SHARES];
	struct skid skid;

	vec_for_each (counted, &sampled->counted[COUNTED_HIT]) {
		const struct hit *hit = counted->hit;
		uint32_t index = line_at(costs, counted->address);

		if (index == NO_INDEX ||
		    hit->key.context.event != costs->events.events[costs->samples_column]->index ||
		    hit_precision(hit, sampled->profile->recording.header) == PRECISION_EXACT)
			continue;
		if (!imprecise)
			imprecise = arena_array(arena, uint64_t, listing->function.insn_count);
		imprecise[index] += hit->tally.period;
	}
	if (!imprecise || !costs->of_function[costs->samples_column].period)
		return;
	attribution_prepare_skid(&skid, sampled, &listing->function, &listing->graph, arena);
	costs->stalls = arena_array(arena, double, listing->function.insn_count);
	for (uint32_t index = 0; index < listing->function.insn_count; index++)
		for (size_t i = imprecise[index] ? skid_shares(&skid, index, shares) : 0; i--;)
			costs->stalls[shares[i].insn] +=
				shares[i].share * (double)imprecise[index] /
				(double)costs->of_function[costs->samples_column].period;
}

/* Their shares are of one event, so they stand beside no other. */
static void find_causes(struct listing_costs *costs, struct arena *arena)
{
	const struct function *function = &costs->listing->function;
	struct cause_source source = costs->listing->lister->causes;
	const struct cause_sites *sites = source.get ? source.get(source.context) : source.known;

	if (!sites || !sites->list.count ||
	    event_set_column(costs->events, sites->findings->event->index) == NO_INDEX)
		return;
	array_for_each (part, function->parts, function->part_count) {
		struct cause_site_run all = cause_sites_in(
			sites, function->image, (struct range){ part->symbol->start, part->symbol->end });

		array_for_each (site, all.items, all.count) {
			uint32_t index = line_at(costs, site->address);

			if (index == NO_INDEX)
				continue;
			if (!costs->causes)
				costs->causes =
					arena_array(arena, struct cause_site_run, function->insn_count);
			if (!costs->causes[index].count++)
				costs->causes[index].items = site;
		}
	}
}

void listing_count(struct listing_costs *costs, const struct listing *listing, struct event_set events,
		   const char *name, struct arena *arena)
{
	const struct function *function = &listing->function;
	struct lister *lister = listing->lister;
	const struct sampled_function *whole =
		sampled_functions_find(&lister->functions, function->image, function->parts[0].symbol);

	*costs = (struct listing_costs){ .listing = listing,
					 .events = events,
					 .counts_branch_ends = lister_counts_branch_ends(lister, events),
					 .only_inlined = name,
					 .is_counted =
						 name ? listing_lines_within(listing, name, arena) : NULL };
	costs->of_events = costs_new(costs, 1, arena);
	costs->of_function = costs_new(costs, 1, arena);
	if (lister->options.tells_recordings)
		costs->of_recordings = costs_new(costs, lister->profile->recording.merged_count, arena);
	costs->of_parts = costs_new(costs, function->part_count, arena);
	costs->of_lines = costs_new(costs, function->insn_count, arena);
	costs->of_sources = costs_new(costs, listing->source_count, arena);
	costs->of_loops = costs_new(costs, listing->graph.loop_count, arena);
	for (uint32_t column = 0; column < events.count; column++)
		costs->of_events[column] = lister_event_total(lister, events, column);
	if (!whole)
		return;
	struct sampled_function part = lister_function_part(whole, events);
	const struct sampled_function *sampled = &part;
	sampled_function_warn_if_stale(sampled, function, lister->code->warnings);
	count_hits(costs, sampled, arena);
	if (!lister->options.without_calls)
		count_calls(costs, sampled, arena);
	if (costs->counts_branch_ends)
		count_branch_ends(costs, sampled);
	for (uint32_t column = events.count; column--;)
		if (costs->of_function[column].samples)
			costs->samples_column = column;
	/* With --skid=auto samples stay in place, and the instructions that caused them are marked. */
	if (!costs->counts_branch_ends && !skid_is_corrected(lister->options.skid, false) &&
	    skid_is_corrected(lister->options.skid, true))
		find_stalls(costs, sampled, arena);
	sum_outwards(costs);
	uint32_t with_branches = lister_branches_column(lister, events);
	if (with_branches != NO_INDEX) {
		costs->branches_column = with_branches;
		struct paths *paths = arena_new(arena, struct paths);

		paths_build(paths, sampled, function, &listing->graph, events.events[with_branches]->index,
			    arena);
		costs->paths = paths;
	}
	find_causes(costs, arena);
}

double costs_inclusive_percent(const struct listing_costs *costs, uint32_t line)
{
	const struct profile *profile = costs->listing->lister->profile;

	return percent_of(
		costs->of_calls[line].period,
		period_with_callers(&profile->events[costs->events.events[costs->calls_column]->index]));
}

double costs_heat(const struct listing_costs *costs, const struct tally *tallies)
{
	double heat = 0;

	for (uint32_t column = 0; column < costs->events.count; column++) {
		double percent = costs_percent(costs, tallies[column], column, (struct percent_type){ 0 });

		heat = MAX(heat, percent);
	}
	return heat;
}
