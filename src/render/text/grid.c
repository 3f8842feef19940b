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
void grid_init(struct grid *grid, struct cells row, const struct grid_style *style)
{
	*grid = (struct grid){ *style, row, xcalloc(row.list.count, sizeof *grid->columns) };
	cells_to_titles(&grid->titles);
	for (size_t i = 0; i < row.list.count; i++) {
		const struct cell *title = &grid->titles.list.items[i];
		size_t limit = limit_of(style->widths, i),
		       width = MAX((size_t)title->width, cell_span(&grid->titles, title).size);

		grid->columns[i] = cell_is_number(title)
					   ? (struct grid_column){ .width = MAX(width, limit) }
					   : (struct grid_column){ limit ? limit : width, .limit = limit };
	}
}

void grid_deinit(struct grid *grid)
{
	cells_deinit(&grid->titles);
	free(grid->columns);
}

void grid_fit(struct grid *grid, size_t column, const char *text)
{
	struct grid_column *own = &grid->columns[column];

	if (!own->limit && !grid->style.separator && 4 * strlen(text) > own->width) {
		size_t width = escaped_width(text);

		own->width = MAX(own->width, MIN(width, WIDEST_PADDING));
	}
}

static const char *without_separators(const char *text, const char *separator, struct buffer *scratch)
{
	scratch->size = 0;
	text += strspn(text, " ");
	for (const char *found; (found = strstr(text, separator)); text = found + strlen(separator)) {
		buffer_add(scratch, text, (size_t)(found - text));
		buffer_char(scratch, '.');
	}
	buffer_text(scratch, text);
	return buffer_string(scratch);
}

static void print_separated(const struct grid *grid, struct buffer *out, struct cells *cells,
			    const struct cell *cell)
{
	const char *separator = grid->style.separator;

	for (size_t i = 0; i < grid->titles.list.count; i++, cell++) {
		buffer_text(out, i ? separator : "");
		escape_limited(out, without_separators(cell_text(cells, cell), separator, &cells->scratch),
			       grid->columns[i].limit ?: SIZE_MAX);
	}
	buffer_char(out, '\n');
}

/* `blanks` come first. */
static void print_padded(const struct grid *grid, struct buffer *out, struct cells *cells,
			 const struct cell *cell, size_t blanks)
{
	bool is_plain = is_plain_text(buffer_span(&cells->text)), uses_colour = grid->style.uses_colour;

	array_for_each (column, grid->columns, grid->titles.list.count) {
		struct span text = cell_span(cells, cell);
		size_t width =
			column->aligns_right && !is_plain ? escaped_width(cell_text(cells, cell)) : text.size;
		size_t lead =
			cell_is_number(cell) || column->aligns_right ? MAX(column->width, width) - width : 0;

		buffer_repeat(out, ' ', blanks + column->gap + lead);
		colour_begin(out, uses_colour, cell->style);
		if (is_plain && !column->limit)
			buffer_add(out, text.data, text.size);
		else
			width = escape_limited(out, cell_text(cells, cell), column->limit ?: SIZE_MAX);
		colour_end(out, uses_colour, cell++->style);
		blanks = 2 + MAX(column->width, lead + width) - (lead + width);
	}
	buffer_char(out, '\n');
}

void grid_print_row(const struct grid *grid, struct buffer *out, struct cells *cells)
{
	assert(cells->list.count % grid->titles.list.count == 0);
	for (size_t first = 0; first < cells->list.count; first += grid->titles.list.count) {
		if (grid->style.separator)
			print_separated(grid, out, cells, &cells->list.items[first]);
		else
			print_padded(grid, out, cells, &cells->list.items[first], 2);
	}
}

void grid_print_heading(struct grid *grid, struct buffer *out)
{
	if (grid->style.is_quiet)
		return;
	buffer_text(out, "# ");
	if (grid->style.separator) {
		print_separated(grid, out, &grid->titles, grid->titles.list.items);
		return;
	}
	print_padded(grid, out, &grid->titles, grid->titles.list.items, 0);
	for (size_t i = 0; i < grid->titles.list.count; i++) {
		buffer_text(out, i ? "  " : "# ");
		buffer_repeat(out, '.', (ptrdiff_t)grid->columns[i].width);
	}
	buffer_text(out, "\n#\n");
}

void grid_print(struct output *output, struct cell_table table, const struct grid_style *style)
{
	struct cells cells = { .is_bare = style->separator };
	struct grid grid;

	grid_init(&grid, *cell_table_row(&table, table.count, &(struct cells){ 0 }), style);
	for (size_t row = 0; row < table.count && !style->separator; row++) {
		cell_table_row(&table, row, &cells);
		for (size_t i = 0; i < cells.list.count; i++)
			grid_fit(&grid, i % grid.titles.list.count, cell_text(&cells, &cells.list.items[i]));
	}
	grid_print_heading(&grid, &output->text);
	for (size_t row = 0; row < table.count && output_trickle(output); row++)
		grid_print_row(&grid, &output->text, cell_table_row(&table, row, &cells));
	cells_deinit(&cells);
	grid_deinit(&grid);
}
