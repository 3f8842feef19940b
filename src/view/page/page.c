#include "view/page/page.h"

#include <inttypes.h>

enum { MOST_FLAME_NODES = 10000, MOST_FUNCTIONS = 3000 /* besides those that have a listing */ };

#define FINEST_FLAME 0.02 /* percent */
#define COLDEST_TYPE 0.05
#define COLDEST_ADVICE 1
#define PEAK_IN_RANK 0.1 /* what a share of a phase or a thread counts for, beside one of the whole */

struct listing_number {
	struct listing_key {
		struct function_key function;
		const struct event *event;
	} key;
	uint32_t number;
};

struct wanted_listing {
	struct listing_key key;
	double percent; /* of the costliest thing that leads to it */
};

/* No deeper than a stack with its inlined frames. */
static size_t count_nodes(const struct call_node *node, double threshold)
{
	size_t count = 1;

	for (uint32_t i = 0; i < node->child_count && node->children[i].percent >= threshold; i++)
		count += count_nodes(&node->children[i], threshold);
	return count;
}

/* The call graph of a row that stands for every sample. `chains` has their indices, by event. */
static struct flame flame_of(struct html_page *page, const struct report_table *table,
			     const struct ordered *chains, bool callers_first)
{
	const struct chain_options options = { CHAIN_GRAPH, .callers_first = callers_first,
					       .threshold = FINEST_FLAME };
	struct flame flame = { .threshold = FINEST_FLAME };
	struct report_row all = { 0 };
	size_t count = page->report.chains.count;
	uint32_t event = table->events.events[0]->index;

	for (size_t i = count_below(chains, count, sizeof *chains, event);
	     i < count && chains[i].key == event; i++)
		if (page->report.chains.items[chains[i].index].hit->key.stack)
			vec_push(&all.occurrences,
				 (struct occurrence){ .chain = chains[i].index, .is_self = true });
	if (all.occurrences.count)
		flame.root = call_tree_build(&page->report, table, &all, &options, &page->arena);
	while (flame.root && count_nodes(flame.root, flame.threshold) > MOST_FLAME_NODES)
		flame.threshold *= 2;
	vec_deinit(&all.occurrences);
	return flame;
}

static void add_events(struct html_page *page)
{
	struct ordered *chains = xcalloc(page->report.chains.count + 1, sizeof *chains);
	const struct type_section **types =
		xcalloc(page->profile->recording.header->events.count, sizeof(void *));

	for (size_t i = 0; i < page->report.chains.count; i++)
		chains[i] = (struct ordered){ page->report.chains.items[i].hit->key.context.event, i };
	sort_ordered(chains, page->report.chains.count);
	for (size_t i = 0; i < page->types.section_count; i++)
		types[page->types.sections[i].events.events[0]->index] = &page->types.sections[i];
	vec_for_each (table, &page->report.tables)
		vec_push(&page->events,
			 (struct page_event){ table, .from_callers = flame_of(page, table, chains, true),
					      .from_samples = flame_of(page, table, chains, false),
					      .types = types[table->events.events[0]->index] });
	page->event_places = arena_array(&page->arena, uint32_t, page->profile->event_count);
	for (size_t i = 0; i < page->profile->event_count; i++)
		page->event_places[i] = NO_INDEX;
	for (size_t i = 0; i < page->events.count; i++)
		page->event_places[page->events.items[i].table->events.events[0]->index] = i;
	free(chains);
	free((void *)types);
}

static struct row_peak *peaks_of(const struct html_page *page, const struct report *report)
{
	return page->options->without_timeline ? NULL : hit_times_peaks(&page->hit_times, report);
}

static void add_source_tables(struct html_page *page, size_t kind)
{
	const struct report *report = &page->by_source.reports[kind];
	struct row_peak *peaks = peaks_of(page, report);

	for (size_t i = 0, first = 0; i < page->events.count; first += report->tables.items[i++].rows.count)
		source_table_init(&page->events.items[i].by_source[kind], report, i,
				  peaks ? peaks + first : NULL);
	free(peaks);
}

static void add_peaks(struct html_page *page)
{
	page->peaks = peaks_of(page, &page->report);
	for (size_t i = 0, first = 0; page->peaks && i < page->events.count;
	     first += page->events.items[i++].table->rows.count)
		page->events.items[i].peaks = page->peaks + first;
}

/* A function's share of its event, in percent. */
static double share_of(const struct html_page *page, const struct chosen *function)
{
	return percent_of(function->period, lister_event_total(&page->lister, function->events, 0).period);
}

static struct listing_key listing_key_of(struct resolved_address at, const struct event *event)
{
	return (struct listing_key){ function_key_of(at.image, at.symbol), event };
}

/* A function that only asks for work has no samples, and would have no listing for a link to lead to. */
static void want_listing(struct html_page *page, struct table *wanted, const struct page_event *event,
			 struct resolved_address at, double percent)
{
	struct listing_key key = listing_key_of(at, event->table->events.events[0]);
	struct function_key function = key.function;
	const struct sampled_function *sampled =
		sampled_functions_find(&page->lister.functions, function.image, function.symbol);
	bool is_new;
	struct wanted_listing *known = table_insert(wanted, &key, &is_new);

	known->percent = MAX(known->percent, percent);
	if (is_new && sampled && function_has_code(function.image, function.symbol) &&
	    percent >= page->options->percent_limit &&
	    !lister_function_total(&page->lister, sampled, event->table->events, 0).samples)
		vec_push(&page->selection.functions,
			 (struct chosen){ function.image, function.symbol, .events = event->table->events });
}

/* Those that findings and the user's own lines lead to, and those that are hot in a phase or a thread. */
static void want_listings(struct html_page *page, struct table *wanted)
{
	const struct page_event *explained = page_event_of(page, page->why.findings.event);

	vec_for_each (finding, &page->why.findings.decided)
		if (explained)
			want_listing(page, wanted, explained, finding->own.at, finding->percent);
	vec_for_each (event, &page->events) {
		const struct source_table *lines = &event->by_source[TABLE_OF_OWN_LINES];

		vec_for_each (row, &lines->rows)
			if ((*row)->item.own_line)
				want_listing(page, wanted, event, (*row)->item.own_line->resolved,
					     report_row_percent(lines->report, lines->table, *row));
		for (size_t i = 0; event->peaks && i < event->table->rows.count; i++)
			if (event->peaks[i].own > 0)
				want_listing(page, wanted, event,
					     event->table->rows.items[i]->item.location->resolved,
					     PEAK_IN_RANK * event->peaks[i].own);
	}
}

/* One that is wanted ranks as high as what leads to it, but not before the hottest. */
static double rank_of(const struct html_page *page, const struct table *wanted, const struct chosen *function,
		      double hottest)
{
	struct listing_key key = { { function->image, function->symbol }, function->events.events[0] };
	const struct wanted_listing *known = table_find(wanted, &key);
	double share = share_of(page, function);

	return known ? MAX(share, MIN(known->percent, hottest)) : share;
}

static void number_listings(struct html_page *page)
{
	struct table wanted = TABLE_OF(struct wanted_listing, key);

	want_listings(page, &wanted);
	size_t count = page->selection.functions.count;
	struct chosen *functions = page->selection.functions.items;
	const struct chosen *unsorted = arena_copy(&page->arena, functions, count * sizeof *functions);
	struct ordered *order = arena_array(&page->arena, struct ordered, count);
	double hottest = 0;

	for (size_t i = 0; i < count; i++)
		hottest = MAX(hottest, share_of(page, &functions[i]));
	for (size_t i = 0; i < count; i++)
		order[i] =
			(struct ordered){ ~(uint64_t)(rank_of(page, &wanted, &functions[i], hottest) * 1e9),
					  i };
	sort_ordered(order, count);
	for (size_t i = 0; i < count; i++) {
		struct chosen function = functions[i] = unsorted[order[i].index];
		struct listing_key key = { { function.image, function.symbol }, function.events.events[0] };

		((struct listing_number *)table_insert(&page->listing_numbers, &key, NULL))->number = i;
	}
	table_deinit(&wanted);
}

static void find_causes(struct html_page *page, const struct evidence *evidence)
{
	const struct why_options options = { { USUAL_FINDING_PERCENT, .names_data = true },
					     page->lister.options.sources,
					     .reads_sources = !page->lister.options.without_source };
	struct error *error = why_view_build(&page->why, page->code, page->profile, evidence, &options);

	page->why_problem = error ? arena_printf(&page->arena, "%s.", error->message) : NULL;
	error_destroy(error);
	cause_sites_init(&page->causes, &page->why.findings);
	page->lister.causes.known = &page->causes;
}

/* Waits must not make every type look cold. */
static double coldest_type(const struct html_page *page)
{
	uint64_t all = 0, running = 0;

	array_for_each (hit, page->profile->hits, page->timeline.is_wall ? page->profile->hit_count : 0) {
		all += hit->tally.period;
		running += hit_shade(page->profile, hit) == STATE_RUNNING ? hit->tally.period : 0;
	}
	return MAX(page->options->percent_limit, COLDEST_TYPE * (all ? (double)running / (double)all : 1));
}

static struct error *build_data_views(struct html_page *page, struct observations *observations,
				      const struct evidence *evidence)
{
	const struct page_options *options = page->options;
	const struct layout_options layout = { .percent_limit = MAX(options->percent_limit, COLDEST_ADVICE),
					       .sources = page->lister.options.sources };
	const struct attribution *attribution = &page->by_source.reports[TABLE_OF_DATA].attribution;

	type_view_build(&page->types, page->code, attribution,
			&(struct type_view_options){ .percent_limit = coldest_type(page) });
	return layout_view_build(&page->layout, page->code, attribution, observations, evidence, &layout);
}

struct error *page_init(struct html_page *page, struct code_store *code,
			const struct recording_info *recording, const struct page_options *options)
{
	const struct report_options report = { .sort = "dso,sym",
					       .call_graph = "none",
					       .shows_samples = true,
					       .keeps_occurrences = !options->without_timeline,
					       .branches = CHOICE_NO,
					       .groups = CHOICE_NO,
					       .skid = options->listing.skid,
					       .percent_limit = options->percent_limit };
	struct listing_options listing = options->listing;
	struct recording_info unfiltered = *recording; /* a filter on one name would take away its column */
	struct error *error;

	unfiltered.filters = &(struct filter_options){ 0 };
	*page = (struct html_page){ code, .options = options, .listing_count = NO_INDEX,
				    .listing_numbers = TABLE_OF(struct listing_number, key) };
	code->keeps_functions = code->lists_inlined = true;
	listing.groups = CHOICE_NO;
	listing.with_types = true;
	if ((error = lister_init(&page->lister, code, recording->header, &listing)) ||
	    (error = report_plan_make(&page->plan, &report, &unfiltered)) ||
	    (error = source_tables_init(&page->by_source, report, &unfiltered, &page->spec)))
		return error;
	spec_add(&page->spec, &page->plan.spec);
	lister_ask(&page->lister, recording->header, &page->spec);
	type_view_ask(&page->spec, recording->header);
	layout_view_ask(&page->spec, recording->header);
	evidence_ask(&page->spec, recording->header);
	page->spec.keep |= options->without_timeline ? 0 : KEEP_THREAD_TIMES | KEEP_HIT_TIMES;
	return NULL;
}

struct error *page_build(struct html_page *page, const struct profile *profile,
			 struct observations *observations, const struct evidence *evidence)
{
	page->profile = profile;
	if (!page->options->without_timeline) {
		timeline_build(&page->timeline, profile);
		hit_times_build(&page->hit_times, profile, &page->timeline);
	}
	report_build(&page->report, page->code, profile, &page->plan);
	source_tables_build(&page->by_source, page->code, profile);
	struct error *error = build_data_views(page, observations, evidence);
	if (error)
		return error;
	add_events(page);
	add_peaks(page);
	for (size_t kind = 0; kind < page->by_source.count; kind++)
		add_source_tables(page, kind);
	find_causes(page, evidence);
	lister_take_profile(&page->lister, profile);
	error = selection_make(&page->selection, &page->lister, NULL, 0, page->options->percent_limit);
	number_listings(page);
	return error;
}

static void choose_functions(const struct html_page *page, struct page_event *event)
{
	const struct report_table *table = event->table;
	double share = 0;

	for (size_t i = 0; i < table->rows.count; i++) {
		const struct report_row *row = table->rows.items[i];

		if (i < MOST_FUNCTIONS || (event->peaks && event->peaks[i].inclusive >= LEAST_PEAK) ||
		    (row->sums->self.samples && page_listing_at(page, table->events.events[0],
								row->item.location->resolved) != NO_INDEX))
			vec_push(&event->functions, row);
		else
			share += report_measure(&page->report, table, row, COLUMN_OVERHEAD, 0);
	}
	report_word_omitted_rows(&event->omitted_functions, table, event->functions.count, share);
}

static void word_omitted_code(const struct html_page *page, struct page_event *event)
{
	const struct selection *selection = &page->selection;
	size_t count = 0;
	double share = 0;

	for (size_t i = page->listing_count; i < selection->functions.count; i++) {
		if (selection->functions.items[i].events.events[0] != event->table->events.events[0])
			continue;
		count++;
		share += share_of(page, &selection->functions.items[i]);
	}
	if (count)
		buffer_printf(cell_add(&event->omitted_code, CELL_TEXT),
			      "The code of the %zu coldest function%s (%.2f%%), to keep the page small. "
			      "--code-size makes room for more.",
			      count, plural(count), share);
	if (selection->hidden_samples)
		buffer_printf(cell_add(&event->omitted_code, CELL_TEXT),
			      "The code of functions under --percent-limit (%" PRIu64 " samples).",
			      selection->hidden_samples);
	if (selection->unlisted_samples)
		buffer_printf(cell_add(&event->omitted_code, CELL_TEXT),
			      "Code that has no symbol or was not found (%" PRIu64 " samples).",
			      selection->unlisted_samples);
}

void page_make_listings(struct html_page *page, listing_formatter *format, const struct text_sink *sink)
{
	page->listing_count =
		sink ? listings_stream(&page->lister, &page->selection, format, page, *sink) : 0;
	vec_for_each (event, &page->events) {
		size_t types = event->types ? event->types->hidden_types : 0;

		choose_functions(page, event);
		word_omitted_code(page, event);
		if (types)
			buffer_printf(cell_add(&event->omitted_types, CELL_TEXT),
				      "The %zu coldest type%s. hotlens annotate --data-type shows them.",
				      types, plural(types));
	}
}

static void fill_function(struct cells *cells, const struct cell_table *table, size_t row)
{
	const struct page_event *event = table->part;

	report_row_cells(cells, table->view, event->table,
			 row < table->count ? event->functions.items[row] : NULL);
}

struct cell_table page_function_table(const struct html_page *page, const struct page_event *event)
{
	return (struct cell_table){ fill_function, event->functions.count, &page->report, event };
}

void page_deinit(struct html_page *page)
{
	if (page->profile) {
		report_deinit(&page->report);
		type_view_deinit(&page->types);
		layout_view_deinit(&page->layout);
	}
	timeline_deinit(&page->timeline);
	hit_times_deinit(&page->hit_times);
	free(page->peaks);
	lister_deinit(&page->lister);
	cause_sites_deinit(&page->causes);
	why_view_deinit(&page->why);
	report_plan_deinit(&page->plan);
	source_tables_deinit(&page->by_source);
	spec_deinit(&page->spec);
	vec_deinit(&page->selection.functions);
	vec_for_each (event, &page->events) {
		vec_deinit(&event->functions);
		array_for_each (table, event->by_source, SOURCE_TABLES)
			source_table_deinit(table);
		cells_deinit(&event->omitted_functions);
		cells_deinit(&event->omitted_code);
		cells_deinit(&event->omitted_types);
	}
	vec_deinit(&page->events);
	table_deinit(&page->listing_numbers);
	arena_deinit(&page->arena);
}

uint32_t page_listing_at(const struct html_page *page, const struct event *event,
			 struct resolved_address resolved)
{
	if (!resolved.symbol)
		return NO_INDEX;
	struct listing_key key = listing_key_of(resolved, event);
	const struct listing_number *found = table_find(&page->listing_numbers, &key);
	return found && found->number < page->listing_count ? found->number : NO_INDEX;
}

struct resolved_address page_place_of(const struct html_page *page, const struct finding *finding)
{
	return page_listing_at(page, page->why.findings.event, finding->own.at) != NO_INDEX ? finding->own.at
											    : finding->at;
}

const struct page_event *page_event_of(const struct html_page *page, const struct event *event)
{
	uint32_t place = event ? page->event_places[event->index] : NO_INDEX;

	return place == NO_INDEX ? NULL : &page->events.items[place];
}
