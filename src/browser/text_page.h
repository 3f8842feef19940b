/* Pages of plain text. */
#pragma once

#include "browser/browser.h"

/* Lines that are too long are broken. In a line with a tab, what comes before that is a term. */
void text_page_open(struct browser *browser, const char *title, const char *text);

/* NULL while work in the background has yet to make it. It has no terms. */
typedef const char *text_source(struct browser *browser, const void *subject);

void text_page_open_later(struct browser *browser, const char *title, text_source *source,
			  const void *subject);

/* The keys of a page. */
void text_page_open_help(const struct page *page);
void text_page_open_warnings(struct browser *browser);

/* What the recording says of itself. */
void text_page_open_header(struct browser *browser);
