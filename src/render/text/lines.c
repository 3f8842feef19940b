#include "render/text/lines.h"

#include "render/escape.h"

/* Whether nothing stands between two cells, so that one colour holds for both. */
static bool is_joined(const struct cell *cell, const struct cell *next)
{
	return cell->style == next->style && !cell->width && !next->width && !next->gap;
}

void print_cells(struct buffer *out, struct cells *cells, bool uses_colour)
{
	vec_for_each (cell, &cells->list) {
		struct span text = cell_span(cells, cell);
		bool is_number = cell_is_number(cell);
		ptrdiff_t width = (ptrdiff_t)text.size;

		if (is_number || cell->gap)
			buffer_repeat(out, ' ', cell->gap + (is_number ? MAX(cell->width - width, 0) : 0));
		colour_begin(out, uses_colour && !(cell > cells->list.items && is_joined(cell - 1, cell)),
			     cell->style);
		if (cell->kind == CELL_SOURCE)
			width = (ptrdiff_t)escape_source(out, text);
		else
			buffer_add(out, text.data, text.size);
		if (!is_number && cell->kind != CELL_SOURCE)
			width = (ptrdiff_t)escape_since(out, out->size - text.size);
		colour_end(out, uses_colour && !(cell < vec_last(&cells->list) && is_joined(cell, cell + 1)),
			   cell->style);
		if (!is_number && cell->width)
			buffer_repeat(out, ' ', cell->width - width);
	}
	cells_clear(cells);
}

void print_cell_line(struct buffer *out, struct cells *cells, bool uses_colour)
{
	print_cells(out, cells, uses_colour);
	buffer_char(out, '\n');
}

void print_line(struct buffer *out, const char *format, ...)
{
	FORMAT_ARGUMENTS(text, format);

	escape_text(out, text);
	buffer_char(out, '\n');
	free(text);
}

void print_rule(struct buffer *out, char character, int width)
{
	buffer_repeat(out, character, width);
	buffer_char(out, '\n');
}

void print_paragraph(struct buffer *out, const char *text, enum style style, int indent, bool uses_colour)
{
	enum { LINE_WIDTH = 102 };
	size_t width = LINE_WIDTH - indent;
	struct cells cells = { 0 };

	while (*text) {
		size_t length = strlen(text);

		for (size_t at = width; length > width && at; at--)
			length = text[at] == ' ' ? at : length;
		buffer_add(cell_add(&cells, CELL_TEXT, style, .gap = indent), text, length);
		print_cell_line(out, &cells, uses_colour);
		text += length + (text[length] == ' ');
	}
	cells_deinit(&cells);
}
