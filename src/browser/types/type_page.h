/* The hot types; one of them, laid out in cache lines; and the instructions that touch one of its members. */
#pragma once

#include "browser/browser.h"

/* With a `name`, only the types that answer to it; and if that is one, its own page too. */
void type_list_open(struct browser *browser, const char *name);

/* At the member that a typed access touches. */
void type_page_open(struct browser *browser, const struct data_access *access);

/* At its hottest member. */
void type_page_open_hot(struct browser *browser, const struct hot_type *type);

/* All that lies inside the outline's `row` counts. The outline outlives the page. */
void uses_page_open(struct browser *browser, const struct data_type *type, const struct outline *outline,
		    uint32_t row);

/* What `hotlens layout` says of one type or, with NULL, of all. */
void layout_page_open(struct browser *browser, const struct data_type *type);

/* What the browser's event charged to types, and to one of them. NULL if nothing, or not yet known. */
const struct type_section *browser_types(struct browser *browser);
const struct hot_type *browser_hot_type(struct browser *browser, const struct data_type *type,
					const struct outline *outline);

static inline bool browser_awaits_types(const struct browser *browser)
{
	return !browser->views->background.has_types;
}
