/*
 * A listing as text. Instructions have perf's layout; every other row with a cost has that in brackets, so
 * that the plain numbers in a column add up to the function's.
 */
#pragma once

#include "view/listing/rows.h"

struct listing_style {
	struct percent_type percent;
	bool shows_samples, shows_period; /* in place of percentages */
	bool has_labels; /* --stdio2: labels and arrows in place of addresses */
	bool shows_bytes, shows_places, by_source;
	bool uses_colour;
};

void render_listing(struct buffer *out, const struct listing_costs *costs, struct row_options options,
		    const struct listing_style *style, struct arena *arena);
