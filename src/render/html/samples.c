/* The element "samples", from which the scripts sum the views of a selection. page/tally.js describes it. */
#include "render/html/parts.h"
#include "view/page/row_paths.h"
#include "view/page/stack_tree.h"
#include "view/page/type_shares.h"
#include "view/types/cells.h"

/* An array with a whole number for each index below `count`. Like numbers deflate better side by side. */
#define write_column(json, key, index, count, value) \
	do { \
		json_begin_array(json, key); \
		for (size_t index = 0; index < (count); index++) \
			json_integer(json, NULL, (int64_t)(value)); \
		json_end_array(json); \
	} while (0)

static bool begins_cell(const struct hit_moment *moments, size_t index)
{
	return !index || moments[index].order != moments[index - 1].order;
}

static void write_cells(struct json *json, const struct hit_moment *moments, size_t count)
{
	json_begin_array(json, "cells");
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && !begins_cell(moments, end);)
			end++;
		json_integer(json, NULL, html_index(moments[first].slice));
		json_count(json, NULL, moments[first].span);
		json_count(json, NULL, moments[first].lane);
		json_count(json, NULL, end - first);
	}
	json_end_array(json);
}

static void write_moments(struct json *json, const struct hit_times *times, bool is_wall)
{
	const struct hit_moment *all = times->moments.items;
	size_t count = times->moments.count;
	uint64_t usual = count && !is_wall ? all->tally.period / MAX(all->tally.samples, 1) : 0;
	bool has_unusual = false, has_weights = false;

	array_for_each (moment, all, count) {
		has_unusual |= moment->tally.period != usual * moment->tally.samples;
		has_weights |= moment->weight != 0;
	}
	write_cells(json, all, count);
	write_column(json, "steps", i, count, all[i].hit - (begins_cell(all, i) ? 0 : all[i - 1].hit));
	write_column(json, "samples", i, is_wall ? 0 : count, all[i].tally.samples);
	json_count(json, "usualPeriod", usual);
	write_column(json, "periods", i, has_unusual ? count : 0,
		     all[i].tally.period - usual * all[i].tally.samples);
	write_column(json, "weights", i, has_weights ? count : 0, all[i].weight);
}

/* Only where skid has moved and split the hits. */
static void write_origins(struct json *json, const struct hit_times *times, const struct report *report)
{
	const struct chain *chains = report->chains.items;

	if (report->attribution.profile.hits == times->profile->hits)
		return;
	write_column(json, "origins", i, report->chains.count, hit_times_origin(times, chains[i].hit));
	json_begin_array(json, "shares");
	vec_for_each (chain, &report->chains)
		json_number(json, NULL,
			    (double)chain->hit->tally.samples /
				    (double)times->profile->hits[hit_times_origin(times, chain->hit)]
					    .tally.samples);
	json_end_array(json);
}

/* `kind` is a source table's, or SOURCE_TABLES for the functions. */
static void write_rows(struct json *json, const struct html_page *page, size_t kind)
{
	const struct report *report = kind < SOURCE_TABLES ? &page->by_source.reports[kind] : &page->report;
	struct row_paths paths;

	row_paths_init(&paths, report);
	vec_for_each (event, &page->events)
		if (kind < SOURCE_TABLES)
			row_paths_add(&paths, event->by_source[kind].rows.items,
				      event->by_source[kind].rows.count);
		else
			row_paths_add(&paths, event->functions.items, event->functions.count);
	json_begin_object(json, html_table_key(kind));
	write_origins(json, &page->hit_times, report);
	write_column(json, "own", i, report->chains.count, html_index(paths.chains[i].own));
	write_column(json, "paths", i, paths.nodes.count > 1 ? report->chains.count : 0,
		     paths.chains[i].node);
	write_column(json, "parents", i, paths.nodes.count, paths.nodes.items[i].parent);
	write_column(json, "rows", i, paths.nodes.count, paths.nodes.items[i].row);
	json_begin_array(json, "withCallers");
	vec_for_each (table, &report->tables)
		json_number(json, NULL,
			    percent_of(table->totals->with_children, table->totals->self.period) / 100);
	json_end_array(json);
	json_end_object(json);
	row_paths_deinit(&paths);
}

static void write_places(struct json *json, const struct html_page *page, const struct stack_tree *tree)
{
	json_begin_array(json, "places");
	table_for_each (const struct stack_place, place, &tree->places) {
		struct resolved_address at = place->key.innermost->resolved;
		uint32_t listing = page_listing_at(
			page, page->profile->recording.header->events.items[place->key.event], at);

		json_begin_array(json, NULL);
		json_index(json, NULL, listing);
		if (listing == NO_INDEX)
			json_null(json, NULL);
		else
			json_address(json, NULL, at.address);
		for (uint32_t i = 0; i < place->frame_count; i++)
			json_count(json, NULL, tree->frames_of_places.items[place->first_frame + i]);
		json_end_array(json);
	}
	json_end_array(json);
}

static void write_stacks(struct html_writer *writer, struct html_page *page)
{
	struct json *json = writer->json;
	struct buffer text = { 0 };
	struct stack_tree tree;

	stack_tree_build(&tree, &page->report);
	const struct stack_node *nodes = tree.nodes.entries;
	json_begin_object(json, "stacks");
	write_column(json, "own", i, page->report.chains.count, tree.chains[i].place);
	write_column(json, "callers", i, page->report.chains.count, html_index(tree.chains[i].callers));
	write_column(json, "steps", i, tree.nodes.count, i ? i - nodes[i].parent : 0);
	write_column(json, "calls", i, tree.nodes.count, html_index(nodes[i].place));
	write_places(json, page, &tree);
	json_begin_array(json, "frames");
	table_for_each (const struct stack_frame, frame, &tree.frames) {
		text.size = 0;
		location_function_text(&page->report.keys, frame->location, &text);
		json_begin_array(json, NULL);
		json_string(json, NULL, buffer_string(&text));
		json_string(json, NULL, frame->location->resolved.image->name);
		html_write_fitted(writer, NULL, buffer_string(&text), 0);
		json_end_array(json);
	}
	json_end_array(json);
	json_end_object(json);
	buffer_deinit(&text);
	stack_tree_deinit(&tree);
}

static void write_uses(struct html_writer *writer, const struct member_costs *member)
{
	struct json *json = writer->json;

	json_each_inline (json, NULL, i, member->use_count) {
		const struct member_use *use = &member->uses[i];

		json_address(json, "address", use->instructions->resolved.address);
		html_write_link(writer, "listing", use->instructions->resolved);
		word_use_place(cell_add(cells_clear(&writer->cells), CELL_TEXT), use);
		json_string(json, "place", cell_text(&writer->cells, writer->cells.list.items));
	}
}

static void write_all_uses(struct html_writer *writer)
{
	struct json *json = writer->json;

	json_begin_array(json, "uses");
	vec_for_each (event, &writer->page->events) {
		writer->event = event;
		json_begin_array(json, NULL);
		for (size_t i = 0; event->types && i < event->types->type_count; i++) {
			const struct hot_type *type = &event->types->types[i];

			json_begin_array(json, NULL);
			array_for_each (member, type->members, type->outline.count)
				write_uses(writer, member);
			json_end_array(json);
		}
		json_end_array(json);
	}
	json_end_array(json);
}

static void write_types(struct html_writer *writer)
{
	const struct html_page *page = writer->page;
	struct json *json = writer->json;
	struct type_shares shares;

	type_shares_build(&shares, &page->hit_times, &page->by_source.reports[TABLE_OF_DATA].attribution,
			  &page->types, page->code);
	json_begin_object(json, "types");
	write_column(json, "pools", i, page->profile->hit_count, shares.pools[i]);
	json_begin_array(json, "shares");
	table_for_each (const struct type_share, each, &shares.shares) {
		json_begin_array(json, NULL);
		json_count(json, NULL, each->key.pool);
		json_number(json, NULL, each->share);
		json_count(json, NULL, each->key.class);
		if (each->key.type != NO_INDEX) {
			json_count(json, NULL, each->key.type);
			json_count(json, NULL, each->key.member);
			json_integer(json, NULL, html_index(each->key.use));
			json_count(json, NULL, each->key.reads);
			json_count(json, NULL, each->key.writes);
		}
		json_end_array(json);
	}
	json_end_array(json);
	json_begin_array(json, "classes");
	for (enum access_class each = 0; each < CLASS_COUNT; each++)
		json_string(json, NULL,
			    each == CLASS_TYPED
				    ? NULL
				    : data_access_type_name(&(struct data_access){ .class = each }));
	json_end_array(json);
	write_all_uses(writer);
	json_end_object(json);
	type_shares_deinit(&shares);
}

void html_write_samples(struct html_writer *writer, struct html_page *page)
{
	const struct profile *profile = page->profile;
	struct json *json = writer->json;

	json_begin_object(json, NULL);
	write_moments(json, &page->hit_times, page->timeline.is_wall);
	write_column(json, "events", i, profile->hit_count,
		     html_index(page->event_places[profile->hits[i].key.context.event]));
	write_column(json, "shades", i, profile->hit_count, hit_shade(profile, &profile->hits[i]));
	json_begin_object(json, "tables");
	for (size_t kind = 0; kind < page->by_source.count; kind++)
		write_rows(json, page, kind);
	write_rows(json, page, SOURCE_TABLES);
	json_end_object(json);
	write_stacks(writer, page);
	write_types(writer);
	json_end_object(json);
}
