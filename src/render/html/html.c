#include "render/html/html.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/threads/parallel.h"
#include "render/html/packing.h"
#include "render/html/parts.h"
#include "render/text/about.h"

enum { WINDOW = 8 }; /* listings in the making; few, because those past the last that fits are wasted */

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

struct listings {
	struct buffer *out;
	struct html_page *page;
	size_t limit; /* of the output's size */
	uint32_t count;
	struct buffer texts[WINDOW];
	struct arena arenas[MAX_THREADS];
};

void html_write_remark(struct json *json, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	json_string(json, NULL, text);
	free(text);
}

/* It may link to listings that turn out not to fit. */
static void make_listing(void *context, size_t index, unsigned worker)
{
	struct listings *listings = context;
	struct html_page *page = listings->page;
	const struct chosen *chosen = &page->selection.functions.items[index];
	struct arena *arena = &listings->arenas[worker];
	struct buffer text = { 0 }, *packed = &listings->texts[index % WINDOW];
	struct json json = { .out = &text };
	struct html_writer writer = { &json, page, page_event_of(page, chosen->events.events[0]), NO_INDEX };
	struct listing listing;
	struct listing_costs costs;

	listing_decode(&listing, &page->lister, chosen->image, chosen->symbol, worker, arena);
	listings_add_text(&listing, 1, worker, arena);
	listing_count(&costs, &listing, chosen->events, arena);
	html_write_listing(&writer, &costs, arena);
	packed->size = 0;
	html_pack(packed, arena_printf(arena, "listing-%zu", index), &text);
	buffer_deinit(&text);
	arena_reset(arena);
}

static bool add_listing(void *context, size_t index)
{
	struct listings *listings = context;

	buffer_add(listings->out, listings->texts[index % WINDOW].data, listings->texts[index % WINDOW].size);
	listings->count++;
	return listings->out->size < listings->limit;
}

static uint32_t write_listings(struct buffer *out, struct html_page *page, size_t room)
{
	const struct code_store *code = page->code;
	struct listings listings = { out, page, .limit = out->size + room };

	progress_begin(code->progress, "listing functions", 0);
	parallel_ordered(code->threads, room ? page->selection.functions.count : 0, WINDOW, make_listing,
			 add_listing, &listings);
	for (size_t i = 0; i < WINDOW; i++)
		buffer_deinit(&listings.texts[i]);
	for (unsigned i = 0; i < code->threads; i++)
		arena_deinit(&listings.arenas[i]);
	return listings.count;
}

static void write_omitted_listings(const struct html_writer *writer)
{
	const struct selection *selection = &writer->page->selection;
	size_t count = 0;
	double share = 0;

	for (size_t i = writer->listing_count; i < selection->functions.count; i++) {
		if (selection->functions.items[i].events.events[0] != html_event(writer))
			continue;
		count++;
		share += page_share_of(writer->page, &selection->functions.items[i]);
	}
	json_begin_array(writer->json, "omittedCode");
	if (count)
		html_write_remark(writer->json,
				  "The code of the %zu coldest functions (%.2f%%), to keep the page small. "
				  "--code-size makes room for more.",
				  count, share);
	if (selection->hidden_samples)
		html_write_remark(writer->json,
				  "The code of functions under --percent-limit (%" PRIu64 " samples).",
				  selection->hidden_samples);
	if (selection->unlisted_samples)
		html_write_remark(writer->json,
				  "Code that has no symbol or was not found (%" PRIu64 " samples).",
				  selection->unlisted_samples);
	json_end_array(writer->json);
}

static void write_event(const struct html_writer *writer)
{
	struct json *json = writer->json;

	json_begin_object(json, NULL);
	json_string(json, "name", html_event(writer)->name);
	json_count(json, "samples", writer->event->table->totals[0].self.samples);
	json_begin_array(json, "listings");
	for (uint32_t i = 0; i < writer->listing_count; i++)
		if (writer->page->selection.functions.items[i].events.events[0] == html_event(writer))
			json_count(json, NULL, i);
	json_end_array(json);
	html_write_functions(writer);
	html_write_types(writer);
	write_omitted_listings(writer);
	json_end_object(json);
}

/* They stay to be shown on the terminal too. */
static void write_warnings(struct json *json, struct html_page *page)
{
	struct warnings *warnings = page->code->warnings;
	size_t taken = warnings->taken;

	json_begin_array(json, "warnings");
	for (const char *warning; (warning = warnings_take(warnings));)
		json_string(json, NULL, warning);
	json_end_array(json);
	warnings->taken = taken;
}

uint32_t render_html_listings(struct buffer *out, struct html_page *page, size_t room)
{
	buffer_text(out, head);
	return write_listings(out, page, room);
}

void render_html_rest(struct buffer *out, struct html_page *page, uint32_t listing_count)
{
	struct buffer text = { 0 };
	struct json json = { .out = &text };

	json_begin_object(&json, NULL);
	json_string(&json, "name", path_base(page->profile->recording.name));
	json_string(&json, "version", HOTLENS_VERSION);
	json_count(&json, "cacheLine", page->types.cache_line);
	json_string(&json, "codeSkid", page->lister.skid_note);
	json_string(&json, "typeSkid", page->types.skid_note);
	render_about_json(&json, &page->profile->recording);
	json_begin_array(&json, "events");
	vec_for_each (event, &page->events)
		write_event(&(struct html_writer){ &json, page, event, listing_count });
	json_end_array(&json);
	html_write_layout(&(struct html_writer){ &json, page, page->events.items, listing_count });
	write_warnings(&json, page);
	json_end_object(&json);
	html_pack(out, "profile", &text);
	buffer_deinit(&text);
	buffer_text(out, tail);
}
