/*
 * Writes one row from left to right, on the screen or into a buffer, so that what is searched and what is
 * saved is what is shown. All text is escaped, and cut at the row's end.
 */
#pragma once

#include "browser/terminal.h"

/* A part of the screen. Either size may be zero or less. */
struct area {
	int top, left, height, width;
};

struct pen {
	struct terminal *terminal;
	struct buffer *copy; /* if set, the text goes here and not to the screen */
	int row, column, end;
	int to_skip; /* columns of text that are scrolled out to the left */
	bool is_scrolled; /* sideways, by a reader who wants to see names whole */
	enum shade shade;
};

/* Fills the area's nth row with the shade. */
struct pen pen_on_row(struct terminal *terminal, struct area area, int row, enum shade shade);
struct pen pen_on_buffer(struct terminal *terminal, struct buffer *copy);

static inline int pen_room(const struct pen *pen)
{
	return MAX(pen->end - pen->column, 0);
}

void pen_text(struct pen *pen, enum style style, const char *text);
PRINTF_LIKE(3, 4) void pen_printf(struct pen *pen, enum style style, const char *format, ...);
void pen_source(struct pen *pen, enum style style, struct span line);
void pen_glyph(struct pen *pen, enum style style, enum glyph glyph);
void pen_space(struct pen *pen, int count);

/* Exactly `width` columns: padded, or cut with a mark. */
void pen_padded(struct pen *pen, enum style style, int width, const char *text);
void pen_cell(struct pen *pen, struct cells *cells, const struct cell *cell, int width);

/* Each in its place. The second draws all, and leaves them cleared. */
void pen_some_cells(struct pen *pen, struct cells *cells, size_t first, size_t end);
void pen_cells(struct pen *pen, struct cells *cells);

/* As cells_to_titles(), in bold. */
struct cells *cells_to_heading(struct cells *cells);

/* At the row's end, which moves to before it. */
void pen_at_end(struct pen *pen, enum style style, const char *text);

/* A bar for `share`, from 0 to 1, of `width` columns. */
void pen_bar(struct pen *pen, int width, double share);

/* One cell as hot as `share`, from 0 to 1; blank for 0. */
void pen_heat(struct pen *pen, double share);

/* How many bytes of `text`, which is not empty, make its first row when it is broken at spaces. */
size_t wrapped_length(const char *text, int width);
