#include "render/text/grid.h"

#include "base/text.h"
#include "render/escape.h"

enum { WIDEST_COLUMN = 4096 };

/* One long C++ name is not allowed to push every row's next column off the screen. */
enum { WIDEST_PADDING = 120 };

struct error *grid_style_check(const struct grid_style *style)
{
	if (style->separator && (!*style->separator || text_equal(style->separator, ".")))
		return error_usage(
			"-t needs a separator other than \".\", which stands in for it inside names");
	if (style->widths && (!*style->widths || style->widths[strspn(style->widths, "0123456789, ")]))
		return error_usage("-w %s: write widths between commas, as in 10,0,40", style->widths);
	return NULL;
}

static size_t limit_of(const char *widths, size_t column)
{
	for (; widths && column; column--)
		widths = strchr(widths, ',') ? strchr(widths, ',') + 1 : NULL;
	unsigned long limit = widths ? strtoul(widths, NULL, 10) : 0;
	return MIN(limit, WIDEST_COLUMN);
}

/* As in perf, -w cuts names and never numbers. */
void grid_add_column(struct grid *grid, const char *title, bool is_right_aligned, size_t width)
{
	size_t limit = limit_of(grid->style.widths, grid->columns.count);

	width = MAX(width, strlen(title));
	if (is_right_aligned)
		vec_push(&grid->columns, (struct grid_column){ title, true, MAX(width, limit), 0 });
	else
		vec_push(&grid->columns, (struct grid_column){ title, false, limit ? limit : width, limit });
}

void grid_deinit(struct grid *grid)
{
	vec_deinit(&grid->columns);
	buffer_deinit(&grid->scratch);
}

void grid_fit(struct grid *grid, size_t column, const char *text)
{
	struct grid_column *own = &grid->columns.items[column];

	if (!own->limit && !grid->style.separator && 4 * strlen(text) > own->width) {
		size_t width = escaped_width(text);

		own->width = MAX(own->width, MIN(width, WIDEST_PADDING));
	}
}

static void write_separated(struct grid *grid, struct buffer *out, const char *text, size_t limit,
			    bool is_first)
{
	const char *separator = grid->style.separator;

	if (!is_first)
		buffer_text(out, separator);
	grid->scratch.size = 0;
	text += strspn(text, " ");
	for (const char *found; (found = strstr(text, separator)); text = found + strlen(separator)) {
		buffer_add(&grid->scratch, text, (size_t)(found - text));
		buffer_char(&grid->scratch, '.');
	}
	buffer_text(&grid->scratch, text);
	escape_limited(out, buffer_string(&grid->scratch), limit);
}

static void write_cell(struct grid *grid, struct buffer *out, size_t column, const char *text,
		       enum colour colour)
{
	const struct grid_column *own = &grid->columns.items[column];
	size_t limit = own->limit ? own->limit : SIZE_MAX;
	bool is_last = column + 1 == grid->columns.count;

	if (grid->style.separator) {
		write_separated(grid, out, text, limit, column == 0);
	} else {
		buffer_repeat(out, ' ', column ? 2 : 0);
		buffer_repeat(out, ' ', own->is_right_aligned ? (ptrdiff_t)(own->width - strlen(text)) : 0);
		colour_begin(out, grid->style.uses_colour, colour);
		size_t width = escape_limited(out, text, limit);
		colour_end(out, grid->style.uses_colour, colour);
		buffer_repeat(out, ' ',
			      own->is_right_aligned || is_last ? 0 : (ptrdiff_t)(own->width - width));
	}
	if (is_last)
		buffer_char(out, '\n');
}

void grid_write_cell(struct grid *grid, struct buffer *out, size_t column, const char *text,
		     enum colour colour)
{
	if (!column && !grid->style.separator)
		buffer_text(out, "  ");
	write_cell(grid, out, column, text, colour);
}

void grid_write_heading(struct grid *grid, struct buffer *out)
{
	if (grid->style.is_quiet)
		return;
	buffer_text(out, "# ");
	for (size_t i = 0; i < grid->columns.count; i++)
		write_cell(grid, out, i, grid->columns.items[i].title, COLOUR_NONE);
	if (grid->style.separator)
		return;
	buffer_char(out, '#');
	for (size_t i = 0; i < grid->columns.count; i++) {
		buffer_text(out, i ? "  " : " ");
		buffer_repeat(out, '.', (ptrdiff_t)grid->columns.items[i].width);
	}
	buffer_text(out, "\n#\n");
}
