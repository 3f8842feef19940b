/* A table in perf's layout: padded columns under a heading of comments or, with -t, separated cells. */
#pragma once

#include "render/output.h"
#include "render/text/lines.h"

struct grid_style {
	const char *separator; /* -t; may be NULL */
	const char *widths; /* -w; may be NULL */
	bool is_quiet, uses_colour;
};

/* Of the style's separator and widths. */
MUST_USE struct error *grid_style_check(const struct grid_style *style);

/* With its heading, and columns as wide as their cells. */
void grid_print(struct output *output, struct cell_table table, const struct grid_style *style);

/* The rest is for a table that is too long to be made twice. */
struct grid {
	struct grid_style style;
	struct cells titles;
	struct grid_column {
		size_t width; /* at least */
		size_t limit; /* 0 for none */
		size_t gap; /* the blanks before it, beyond the usual ones */
		bool aligns_right; /* as numbers always do */
	} * columns; /* one for each title */
};

/* Takes over the cells of any row, for their titles. */
void grid_init(struct grid *grid, struct cells row, const struct grid_style *style);
void grid_deinit(struct grid *grid);

/* Makes room for a cell's text. */
void grid_fit(struct grid *grid, size_t column, const char *text);
void grid_print_heading(struct grid *grid, struct buffer *out);

/* From any thread. The cells may be those of several lines. */
void grid_print_row(const struct grid *grid, struct buffer *out, struct cells *cells);
