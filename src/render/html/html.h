/*
 * A profile as one page that needs nothing else. The views go in as JSON, and the scripts in page/ draw them.
 * Every listing is an element of its own, which is unpacked only when it is opened. page/data.js describes
 * the data, which is no interface: it is only ever read by the scripts that it comes with.
 */
#pragma once

#include "view/page/page.h"

/* Starts the page with its listings, the hottest first, until they fill `room` bytes. */
void render_html_listings(struct buffer *out, struct html_page *page, size_t room);

/* Ends it with the other views, and the warnings so far. */
void render_html_rest(struct buffer *out, struct html_page *page);
