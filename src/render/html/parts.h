/* The writers of the page's data. */
#pragma once

#include "render/json/json.h"
#include "view/listing/costs.h"
#include "view/page/page.h"

/* The data of one event. */
struct html_writer {
	struct json *json;
	const struct html_page *page;
	const struct page_event *event;
	uint32_t listing_count; /* how many of the selection there was room for */
};

static inline const struct event *html_event(const struct html_writer *writer)
{
	return writer->event->table->events.events[0];
}

/* The number of the listing that holds `resolved`; null if it has none. */
static inline void html_write_link(const struct html_writer *writer, const char *key,
				   struct resolved_address resolved)
{
	uint32_t number = page_listing_at(writer->page, html_event(writer), resolved);

	if (number < writer->listing_count)
		json_count(writer->json, key, number);
	else
		json_null(writer->json, key);
}

void html_write_listing(const struct html_writer *writer, const struct listing_costs *costs,
			struct arena *arena);

/* These write members of the event's object. */
void html_write_functions(const struct html_writer *writer);
void html_write_types(const struct html_writer *writer);

/* The member "layout" of the profile's object. It links to the listings of the writer's event. */
void html_write_layout(const struct html_writer *writer);

/* Adds a sentence to an open array. */
PRINTF_LIKE(2, 3) void html_write_remark(struct json *json, const char *format, ...);
