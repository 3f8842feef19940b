#include "view/page/page.h"

#include "base/sort.h"

enum { MOST_FLAME_NODES = 10000 };

#define FINEST_FLAME 0.02 /* percent */
#define COLDEST_TYPE 0.05
#define COLDEST_ADVICE 1

struct listing_number {
	struct listing_key {
		struct function_key function;
		const struct event *event;
	} key;
	uint32_t number;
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
static struct flame flame_of(struct page *page, const struct report_table *table,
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
		vec_push(&all.occurrences, (struct occurrence){ .chain = chains[i].index, .is_self = true });
	if (all.occurrences.count)
		flame.root = call_tree_build(&page->report, table, &all, &options, &page->arena);
	while (flame.root && count_nodes(flame.root, flame.threshold) > MOST_FLAME_NODES)
		flame.threshold *= 2;
	vec_deinit(&all.occurrences);
	return flame;
}

static void add_events(struct page *page)
{
	struct ordered *chains = xcalloc(page->report.chains.count + 1, sizeof *chains);
	const struct type_section **types = xcalloc(study_header(page->study)->events.count, sizeof(void *));

	for (size_t i = 0; i < page->report.chains.count; i++)
		chains[i] = (struct ordered){ page->report.chains.items[i].hit->key.context.event, i };
	sort_ordered(chains, page->report.chains.count);
	for (size_t i = 0; i < page->types.section_count; i++)
		types[page->types.sections[i].events.events[0]->index] = &page->types.sections[i];
	vec_for_each (table, &page->report.tables)
		vec_push(&page->events, (struct page_event){ table, flame_of(page, table, chains, true),
							     flame_of(page, table, chains, false),
							     types[table->events.events[0]->index] });
	free(chains);
	free((void *)types);
}

double page_share_of(const struct page *page, const struct chosen *function)
{
	return percent_of((double)function->period,
			  (double)lister_event_total(&page->lister, function->events, 0).period);
}

static void number_listings(struct page *page)
{
	size_t count = page->selection.functions.count;
	struct ranked {
		uint64_t key;
		struct chosen function;
	} *ranked = arena_array(&page->arena, struct ranked, count);

	for (size_t i = 0; i < count; i++) {
		const struct chosen *function = &page->selection.functions.items[i];

		ranked[i] = (struct ranked){ ~(uint64_t)(page_share_of(page, function) * 1e9), *function };
	}
	sort_by_key(ranked, count, sizeof *ranked);
	for (size_t i = 0; i < count; i++) {
		struct chosen function = page->selection.functions.items[i] = ranked[i].function;
		struct listing_key key = { { function.image, function.symbol }, function.events.events[0] };

		((struct listing_number *)table_insert(&page->listing_numbers, &key, NULL))->number = i;
	}
}

static struct error *build_data_views(struct page *page, const struct page_options *options,
				      struct observations *observations)
{
	const struct layout_options layout = { .percent_limit = MAX(options->percent_limit, COLDEST_ADVICE),
					       .sources = page->lister.options.sources };
	struct attribution attribution;

	attribution_init(
		&attribution, page->study,
		(struct attribution_options){ .corrects_skid = options->listing.skid != SKID_MODE_OFF,
					      .finds_types = true });
	type_view_build(
		&page->types, page->study, &attribution,
		&(struct type_view_options){ .percent_limit = MAX(options->percent_limit, COLDEST_TYPE) });
	struct error *error =
		layout_view_build(&page->layout, page->study, &attribution, observations, &layout);
	attribution_deinit(&attribution);
	return error;
}

/* The views of data are built at once, since they need what rides on the counting. */
static struct error *count_study(struct page *page, const struct page_options *options)
{
	const struct header *header = study_header(page->study);
	struct address_finder *finder = address_finder_create(page->study);
	struct count_options counting = page->plan.counting;

	counting.keep |= lister_keep(&page->lister) | type_view_keep(header) | layout_keep(header);
	counting.hooks = address_finder_hooks(finder);
	struct error *error = study_count(page->study, counting);
	struct observations observations = address_finder_finish(finder);
	page->is_counted = !error;
	if (!error) {
		study_warn_if_empty(page->study);
		report_build(&page->report, page->study, &page->plan);
		error = build_data_views(page, options, &observations);
	}
	vec_deinit(&observations.list);
	return error;
}

struct error *page_build(struct page *page, struct study *study, const struct page_options *options)
{
	const struct report_options report = { .sort = "dso,sym",
					       .call_graph = "none",
					       .branches = CHOICE_NO,
					       .groups = CHOICE_NO,
					       .skid = options->listing.skid,
					       .percent_limit = options->percent_limit };
	struct listing_options listing = options->listing;
	struct error *error;

	*page = (struct page){ study, .listing_numbers = TABLE_OF(struct listing_number, key) };
	listing.groups = CHOICE_NO;
	listing.with_types = true;
	if ((error = lister_init(&page->lister, study, &listing)) ||
	    (error = report_plan_make(&page->plan, &report, study)))
		return error;
	if ((error = count_study(page, options)))
		return error;
	add_events(page);
	lister_take_profile(&page->lister);
	error = selection_make(&page->selection, &page->lister, NULL, 0, options->percent_limit);
	number_listings(page);
	return error;
}

void page_deinit(struct page *page)
{
	if (page->is_counted) {
		report_deinit(&page->report);
		type_view_deinit(&page->types);
		layout_view_deinit(&page->layout);
	}
	lister_deinit(&page->lister);
	vec_deinit(&page->selection.functions);
	vec_deinit(&page->events);
	table_deinit(&page->listing_numbers);
	arena_deinit(&page->arena);
}

uint32_t page_listing_at(const struct page *page, const struct event *event, struct resolved_address resolved)
{
	if (!resolved.symbol)
		return NO_INDEX;
	struct listing_key key = { function_key_of(resolved.image, resolved.symbol), event };
	const struct listing_number *found = table_find(&page->listing_numbers, &key);
	return found ? found->number : NO_INDEX;
}

const struct page_event *page_event_of(const struct page *page, const struct event *event)
{
	vec_for_each (each, &page->events)
		if (each->table->events.events[0] == event)
			return each;
	return NULL;
}
