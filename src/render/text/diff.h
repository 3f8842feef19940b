/* The views of `hotlens diff` as text. Those that perf has keep its columns. */
#pragma once

#include "render/output.h"
#include "render/text/grid.h"
#include "view/diff/cycles.h"
#include "view/diff/listings.h"
#include "view/diff/streams.h"
#include "view/diff/table.h"

struct diff_style {
	struct grid_style grid;
	bool shows_period, shows_formula;
};

void render_diff(struct output *output, const struct diff *diff, const struct diff_style *style);
void render_cycles_diff(struct output *output, const struct cycles_diff *diff,
			const struct grid_style *style);
void render_stream_diff(struct output *output, const struct stream_diff *diff);
void render_listing_diff(struct output *output, const struct listing_diff *diff);

/* "-37.0% (95% interval: -42.9% to -30.5%)", and whether that is noise. */
void render_change(struct buffer *out, const struct change *change);

/* A period: as a time, if the event is a clock. */
void render_cost(struct buffer *out, const struct event *event, double cost);

/* The comments that name the event and the recordings. */
void render_diff_heading(struct buffer *out, const struct comparison *comparison, const struct event *event);
