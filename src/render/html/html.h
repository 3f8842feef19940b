/*
 * A profile as one page that needs nothing else. The views go in as JSON, and the scripts in page/ draw them.
 * Every listing is an element of its own, which is unpacked only when it is opened. page/data.js describes
 * the data, which is no interface: it is only ever read by the scripts that it comes with.
 */
#pragma once

#include "view/page/page.h"

/* Listings are added, the hottest first, until they fill `listing_room` bytes. */
void render_html(struct buffer *out, struct page *page, size_t listing_room);
