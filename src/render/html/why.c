/* The findings of `why`. */
#include "render/html/parts.h"

static void write_finding(struct html_writer *writer, const struct why_row *row)
{
	const struct html_page *page = writer->page;
	struct resolved_address place = page_place_of(page, row->finding);
	uint32_t listing = page_listing_at(page, page->why.findings.event, place);
	struct json *json = writer->json;

	why_title_cells(cells_clear(&writer->cells), row);
	html_write_texts(json, "title", &writer->cells, 0);
	json_hundredths(json, "percent", row->finding->percent);
	json_string(json, "source", row->source);
	json_string(json, "evidence", row->evidence);
	json_string(json, "remedy", row->remedy);
	json_index(json, "listing", listing);
	if (listing != NO_INDEX && row->finding->placing < PLACE_IN_FUNCTION)
		json_address(json, "address", place.address);
}

void html_write_why(struct html_writer *writer)
{
	const struct html_page *page = writer->page;
	const struct page_event *event = page_event_of(page, page->why.findings.event);
	struct json *json = writer->json;

	json_begin_object(json, "why");
	json_string(json, "problem", page->why_problem);
	json_string(json, "heading", page->why.heading);
	json_index(json, "event", event ? (uint32_t)(event - page->events.items) : NO_INDEX);
	json_each (json, "findings", row, &page->why.rows)
		write_finding(writer, row);
	json_each (json, "undecided", row, &page->why.undecided)
		write_finding(writer, row);
	json_begin_array(json, "notes");
	vec_for_each (note, &page->why.notes)
		json_string(json, NULL, *note);
	json_end_array(json);
	json_end_object(json);
}
