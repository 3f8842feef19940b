/*
 * A table as text in perf's layout: padded columns under a heading of comments or, with -t, bare cells
 * between separators. The caller supplies the cells twice, once for their widths and once to be written.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "render/text/colour.h"

struct grid_style {
	const char *separator; /* -t; may be NULL */
	const char *widths; /* -w; may be NULL */
	bool is_quiet, uses_colour;
};

struct grid_column {
	const char *title;
	bool is_right_aligned;
	size_t width; /* at least */
	size_t limit; /* 0 for none */
};

struct grid {
	struct grid_style style;
	VEC(struct grid_column) columns;
	struct buffer scratch;
};

/* Of the style's separator and widths. */
MUST_USE struct error *grid_style_check(const struct grid_style *style);

void grid_add_column(struct grid *grid, const char *title, bool is_right_aligned, size_t width);
void grid_deinit(struct grid *grid);

/* Makes room for a cell. */
void grid_fit(struct grid *grid, size_t column, const char *text);

/* The column titles. */
void grid_write_heading(struct grid *grid, struct buffer *out);

/* Cells are written in order; the last one ends the line. */
void grid_write_cell(struct grid *grid, struct buffer *out, size_t column, const char *text,
		     enum colour colour);
