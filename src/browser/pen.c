#include "browser/pen.h"

#include <limits.h>
#include <math.h>

#include "base/text.h"
#include "code/symbol_names.h"
#include "render/escape.h"

struct pen pen_on_row(struct terminal *terminal, struct area area, int row, enum shade shade)
{
	struct pen pen = { terminal, .row = area.top + row, .column = area.left,
			   .end = area.left + area.width, .shade = shade };

	pen_space(&pen, area.width);
	pen.column = area.left;
	return pen;
}

struct pen pen_on_buffer(struct terminal *terminal, struct buffer *copy)
{
	return (struct pen){ .terminal = terminal, .copy = copy, .end = INT_MAX / 2 };
}

static void put(struct pen *pen, enum style style, const char *character, size_t size, int width)
{
	if (pen->to_skip > 0) {
		pen->to_skip -= width;
		pen->column -= MIN(pen->to_skip, 0); /* the half of a wide character */
		return;
	}
	if (pen->copy) {
		buffer_add(pen->copy, character, size);
	} else if (width <= pen_room(pen) && wmove(stdscr, pen->row, pen->column) == OK) {
		wattrset(stdscr, (int)pen->terminal->attributes[pen->shade][style]);
		waddnstr(stdscr, character, (int)size);
	}
	pen->column += width;
}

static void put_escaped(struct pen *pen, enum style style)
{
	struct buffer *text = &pen->terminal->escaped;

	for (size_t at = 0, size, width; at < text->size && pen_room(pen); at += size) {
		if (!(size = printable_length(text->data + at, text->size - at, &width)))
			break;
		put(pen, style, text->data + at, size, (int)width);
	}
	text->size = 0;
}

void pen_text(struct pen *pen, enum style style, const char *text)
{
	escape_text(&pen->terminal->escaped, text);
	put_escaped(pen, style);
}

void pen_printf(struct pen *pen, enum style style, const char *format, ...)
{
	FORMAT_ARGUMENTS(text, format);

	pen_text(pen, style, text);
	free(text);
}

void pen_source(struct pen *pen, enum style style, struct span line)
{
	escape_source(&pen->terminal->escaped, line);
	put_escaped(pen, style);
}

void pen_glyph(struct pen *pen, enum style style, enum glyph glyph)
{
	const char *text = terminal_glyph(pen->terminal, glyph);

	put(pen, style, text, strlen(text), 1);
}

void pen_space(struct pen *pen, int count)
{
	for (; count > 0 && pen_room(pen); count--)
		put(pen, STYLE_PLAIN, " ", 1, 1);
}

void pen_padded(struct pen *pen, enum style style, int width, const char *text)
{
	bool is_cut = width > 0 && escaped_width(text) > (size_t)width;
	size_t filled = escape_limited(&pen->terminal->escaped, text, (size_t)MAX(width - is_cut, 0));

	put_escaped(pen, style);
	if (is_cut)
		pen_glyph(pen, STYLE_FAINT, GLYPH_CUT);
	pen_space(pen, width - is_cut - (int)filled);
}

void pen_cell(struct pen *pen, struct cells *cells, const struct cell *cell, int width)
{
	const char *text = cell_text(cells, cell);

	width = MAX(width, 0);
	if (cell->kind == CELL_SOURCE) {
		pen_source(pen, cell->style, cell_span(cells, cell));
		return;
	}
	if (cell->kind == CELL_PATH && (int)escaped_width(text) > width)
		text = path_base(text);
	if (cell->kind == CELL_NAME)
		text = name_fitted(text, (size_t)width, &cells->scratch);
	int filled = cell_is_number(cell) ? MIN((int)strlen(text), width) : width;
	pen_space(pen, width - filled);
	pen_padded(pen, cell->style, filled, text);
}

static int natural_width(struct cells *cells, const struct cell *cell)
{
	return MAX(cell->width, (int)escaped_width(cell_text(cells, cell)));
}

void pen_some_cells(struct pen *pen, struct cells *cells, size_t first, size_t end)
{
	assert(first <= end && end <= cells->list.count);
	for (size_t i = first; i < end; i++) {
		const struct cell *cell = &cells->list.items[i];
		int width = natural_width(cells, cell);

		pen_space(pen, cell->gap);
		/* A long name leaves up to half of the room to what follows it. */
		if (cell->kind == CELL_NAME && !pen->copy && !pen->is_scrolled) {
			int room = pen_room(pen);

			for (size_t later = i + 1; later < end; later++)
				room -= natural_width(cells, &cells->list.items[later]);
			room = MAX(room, pen_room(pen) / 2);
			width = MIN(room, (int)escaped_width(name_fitted(cell_text(cells, cell), (size_t)room,
									 &cells->scratch)));
		}
		pen_cell(pen, cells, cell, width);
	}
}

void pen_cells(struct pen *pen, struct cells *cells)
{
	pen_some_cells(pen, cells, 0, cells->list.count);
	cells_clear(cells);
}

struct cells *cells_to_heading(struct cells *cells)
{
	cells_to_titles(cells);
	vec_for_each (cell, &cells->list)
		cell->style = STYLE_BOLD;
	return cells;
}

void pen_at_end(struct pen *pen, enum style style, const char *text)
{
	struct pen tail = *pen;

	tail.column = pen->end = pen->end - (int)MIN(escaped_width(text), (size_t)pen_room(pen));
	pen_text(&tail, style, text);
}

/* The root spreads out the low end, where most things are. */
static int heat_level(double share)
{
	return (int)fmin(sqrt(share) * HEAT_LEVELS, HEAT_LEVELS - 1);
}

void pen_bar(struct pen *pen, int width, double share)
{
	int eighths = share > 0 ? (int)round(fmin(share, 1) * width * 8) : 0;

	for (int i = 0; i < width; i++, eighths -= 8) {
		if (eighths > 0)
			pen_glyph(pen, STYLE_HEAT + heat_level(share), GLYPH_EIGHTH + MIN(eighths, 8) - 1);
		else
			pen_space(pen, 1);
	}
}

void pen_heat(struct pen *pen, double share)
{
	if (share > 0)
		pen_glyph(pen, STYLE_HEAT + heat_level(share), GLYPH_HEAT + heat_level(share));
	else
		pen_space(pen, 1);
}

size_t wrapped_length(const char *text, int width)
{
	size_t length = strlen(text), at = 0, word = 0;

	for (size_t columns = 0, size; at < length; at += size) {
		size_t filled = sizeof "\\xff" - 1;

		size = MAX(printable_length(text + at, length - at, &filled), 1);
		if (text[at] == ' ')
			word = at + 1;
		else if (at && (int)(columns + filled) > width)
			return word ? word : at;
		columns += filled;
	}
	return at;
}
