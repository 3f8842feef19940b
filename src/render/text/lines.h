/* Cells and other words as lines of text: escaped, and in colour if `uses_colour`. */
#pragma once

#include "view/cell.h"

static inline void colour_begin(struct buffer *out, bool uses_colour, enum style style)
{
	static const char *const codes[STYLE_COUNT] = {
		[STYLE_BOLD] = "\033[1m",    [STYLE_FAINT] = "\033[2m",	  [STYLE_HOT] = "\033[31m",
		[STYLE_WARM] = "\033[32m",   [STYLE_SOURCE] = "\033[36m", [STYLE_NOTE] = "\033[35m",
		[STYLE_ACCENT] = "\033[33m",
	};

	if (uses_colour && style != STYLE_PLAIN)
		buffer_text(out, codes[style]);
}

static inline void colour_end(struct buffer *out, bool uses_colour, enum style style)
{
	if (uses_colour && style != STYLE_PLAIN)
		buffer_text(out, "\033[m");
}

/* Each in its place. Leaves the line open, and the cells cleared. */
void print_cells(struct buffer *out, struct cells *cells, bool uses_colour);

/* The same, and then ends the line. */
void print_cell_line(struct buffer *out, struct cells *cells, bool uses_colour);

/* One line. All of it is escaped, so the format has no newline. */
PRINTF_LIKE(2, 3) void print_line(struct buffer *out, const char *format, ...);

/* Sentences, broken into lines that each start with `indent` spaces. */
void print_paragraph(struct buffer *out, const char *text, enum style style, int indent, bool uses_colour);

/* A line of `width` times one character. */
void print_rule(struct buffer *out, char character, int width);

/* Ends a line, without the spaces at its end. */
static inline void print_line_end(struct buffer *out)
{
	buffer_trim(out);
	buffer_char(out, '\n');
}
