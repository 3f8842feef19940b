/* Pages of plain text. */
#pragma once

#include "render/tui/browser.h"

/* Lines that are too long are broken. In a line with a tab, what comes before that is a term. */
void text_page_open(struct browser *browser, const char *title, const char *text);

/* The lines stay as they are. */
void text_page_open_laid_out(struct browser *browser, const char *title, const char *text);

/* The keys of a page. */
void text_page_open_help(const struct page *page);
void text_page_open_warnings(struct browser *browser);

/* What the recording says of itself. */
void text_page_open_header(struct browser *browser);
