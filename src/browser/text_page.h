/* Pages of plain text. */
#pragma once

#include "browser/browser.h"

/* Lines that are too long are broken. In a line with a tab, what comes before that is a term. */
void text_page_open(struct browser *browser, const char *title, const char *text);

/* NULL while work in the background has yet to make it. It has no terms. */
typedef const char *text_source(struct browser *browser, const void *subject);

void text_page_open_later(struct browser *browser, const char *title, text_source *source,
			  const void *subject);

/* Actions for any page: they show its keys, and the warnings. */
void text_page_open_help(struct page *page, int key);
void text_page_open_warnings(struct page *page, int key);

/* What the recording says of itself. */
void text_page_open_header(struct browser *browser);
