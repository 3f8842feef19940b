#include "render/html/html.h"

#include "base/text.h"
#include "render/html/parts.h"
#include "view/report/unoptimised_note.h"

/* The policy lets the page fetch nothing, whatever a name or a line of source may hold. */
static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; style-src "
	"'unsafe-inline'; script-src 'unsafe-inline'\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<link rel=\"icon\" href=\"data:,\">\n<title>hotlens</title>\n<style>\n"
#include "page_style.inc"
	"</style>\n<body>\n<noscript>This profile is drawn by JavaScript, which is turned off.</noscript>\n";

static const char tail[] = "<script>\n\"use strict\";\n"
#include "page_script.inc"
			   "</script>\n</html>\n";

/* It may link to listings that turn out not to fit. */
static void write_listing(const void *context, struct buffer *out, size_t index,
			  const struct listing_costs *costs, struct arena *arena)
{
	struct buffer text = { 0 };
	struct html_writer writer = { &(struct json){ .out = &text }, context,
				      .event = page_event_of(context, costs->events.events[0]) };

	html_write_listing(&writer, costs, arena);
	html_pack(out, arena_printf(arena, "listing-%zu", index), &text);
	cells_deinit(&writer.cells);
	buffer_deinit(&text);
}

struct listing_room {
	struct buffer *out;
	size_t limit; /* of its size */
};

static bool take_listing(void *context, const struct buffer *text)
{
	const struct listing_room *room = context;

	buffer_add(room->out, text->data, text->size);
	return room->out->size < room->limit;
}

/* A row's place is an address, and how deep its line is inlined there. */
static void write_source_table(struct html_writer *writer, const char *key, struct source_table *table)
{
	struct json *json = writer->json;

	json_begin_object(json, key);
	html_write_table(writer, "table", source_table_cells(table), SIZE_MAX);
	json_each_inline (json, "places", i, table->rows.count) {
		const struct code_location *place = source_row_place(table->rows.items[i]);

		json_address(json, "address", place->resolved.address);
		json_count(json, "depth", place->frame ? place->frame->depth : 0);
	}
	html_write_texts(json, "omitted", &table->omitted, 0);
	json_string(json, "hint", table->report->own_line_hint);
	json_end_object(json);
}

static void write_unoptimised(struct html_writer *writer)
{
	struct buffer *text = cell_add(cells_clear(&writer->cells), CELL_TEXT);

	buffer_text(text, UNOPTIMISED_WORDS ": ");
	if (!report_word_unoptimised(text, &writer->page->report, writer->event->table))
		return;
	buffer_text(text, ". " UNOPTIMISED_REMEDY ".");
	json_string(writer->json, "caution", cell_text(&writer->cells, writer->cells.list.items));
}

static void write_event(struct html_writer *writer, struct page_event *event)
{
	struct json *json = writer->json;

	writer->event = event;
	json_string(json, "name", html_event(writer)->name);
	json_count(json, "samples", event->table->sum.self.samples);
	json_bool(json, "countsTime", event_counts_time(html_event(writer)));
	write_unoptimised(writer);
	json_begin_array(json, "listings");
	for (uint32_t i = 0; i < writer->page->listing_count; i++)
		if (writer->page->selection.functions.items[i].events.events[0] == html_event(writer))
			json_count(json, NULL, i);
	json_end_array(json);
	html_write_table(writer, "functions", page_function_table(writer->page, event), SIZE_MAX);
	for (size_t kind = 0; kind < writer->page->by_source.count; kind++)
		write_source_table(writer, html_table_key(kind), &event->by_source[kind]);
	html_write_flame(writer, "fromCallers", event->from_callers);
	html_write_flame(writer, "fromSamples", event->from_samples);
	html_write_types(writer);
	html_write_texts(json, "omittedFunctions", &event->omitted_functions, 0);
	html_write_texts(json, "omittedCode", &event->omitted_code, 0);
	html_write_texts(json, "omittedTypes", &event->omitted_types, 0);
}

void render_html_listings(struct buffer *out, struct html_page *page, size_t room)
{
	buffer_text(out, head);
	const struct text_sink sink = { take_listing, &(struct listing_room){ out, out->size + room }, true };
	page_make_listings(page, write_listing, room ? &sink : NULL);
}

void render_html_rest(struct buffer *out, struct html_page *page)
{
	struct buffer text = { 0 };
	struct json json = { .out = &text };
	struct html_writer writer = { &json, .page = page };

	json_begin_object(&json, NULL);
	json_string(&json, "name", path_base(page->profile->recording.name));
	json_string(&json, "version", HOTLENS_VERSION);
	json_string(&json, "firstView", page->options->first_view);
	json_string(&json, "firstEvent", page->options->first_event);
	json_count(&json, "cacheLine", page->types.cache_line);
	json_string(&json, "codeSkid", page->lister.skid_note);
	json_string(&json, "typeSkid", page->types.skid_note);
	render_about_json(&json, &page->profile->recording);
	json_each (&json, "events", event, &page->events)
		write_event(&writer, event);
	writer.event = page->events.items;
	html_write_layout(&writer);
	html_write_why(&writer);
	html_write_timeline(&json, page);
	json_warnings(&json, page->code->warnings);
	json_end_object(&json);
	html_pack(out, "profile", &text);
	if (!page->options->without_timeline) {
		text.size = 0;
		json = (struct json){ .out = &text };
		html_write_samples(&writer, page);
		html_pack(out, "samples", &text);
	}
	cells_deinit(&writer.cells);
	buffer_deinit(&text);
	buffer_text(out, tail);
}
