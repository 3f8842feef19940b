/* The writers of the page's data. */
#pragma once

#include "render/json/documents.h"
#include "view/page/page.h"

/* The data of one event. */
struct html_writer {
	struct json *json;
	const struct html_page *page;
	const struct page_event *event;
	struct cells cells; /* of what is being written */
};

static inline const struct event *html_event(const struct html_writer *writer)
{
	return writer->event->table->events.events[0];
}

/* An index for the scripts, where -1 stands for none. */
static inline int64_t html_index(uint32_t index)
{
	return index == NO_INDEX ? -1 : (int64_t)index;
}

/* The name of a source table in the page's data or, for SOURCE_TABLES, that of the functions. */
const char *html_table_key(size_t kind);

/* The number of the listing that holds `resolved`; null if it has none. */
void html_write_link(const struct html_writer *writer, const char *key, struct resolved_address resolved);

/* What is shown in place of a name that is longer than `room`; null for any other. */
void html_write_fitted(struct html_writer *writer, const char *key, const char *name, size_t room);

/* "full", for a tooltip, unless the text that is shown has it already. `full` may be NULL. */
void html_write_full_name(struct json *json, const char *full, const char *shown);

/* An array of the texts of the cells from `first` on. */
void html_write_texts(struct json *json, const char *key, struct cells *cells, size_t first);

/* A Table of page/data.js, with no more than `most` rows. */
void html_write_table(struct html_writer *writer, const char *key, struct cell_table table, size_t most);

/* Adds an element with this id that holds `json`, for readElement() in page/data.js. */
void html_pack(struct buffer *out, const char *id, const struct buffer *json);

void html_write_listing(struct html_writer *writer, const struct listing_costs *costs, struct arena *arena);

/* These write members of the event's object. */
void html_write_flame(struct html_writer *writer, const char *key, struct flame flame);
void html_write_types(struct html_writer *writer);

/* The member "layout" of the profile's object. It links to the listings of the writer's event. */
void html_write_layout(struct html_writer *writer);

/* The member "timeline" of the profile's object, and the element that selections are summed from. */
void html_write_timeline(struct json *json, const struct html_page *page);
void html_write_samples(struct html_writer *writer, struct html_page *page);

/* The member "why", which links to the listings of the findings' event. */
void html_write_why(struct html_writer *writer);
