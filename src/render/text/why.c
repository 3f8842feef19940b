/* The findings of `why`. */
#include "render/text/views.h"

enum { INDENT = 9 };

static void print_row(struct buffer *out, struct cells *cells, const struct why_row *row, bool uses_colour)
{
	buffer_char(out, '\n');
	why_title_cells(cells, row);
	print_cell_line(out, cells, uses_colour);
	if (row->source) {
		buffer_printf(cell_add(cells, CELL_SOURCE, STYLE_SOURCE, .gap = INDENT), "| %s", row->source);
		print_cell_line(out, cells, uses_colour);
	}
	print_paragraph(out, row->evidence, STYLE_PLAIN, INDENT, uses_colour);
	print_paragraph(out, row->remedy, STYLE_NOTE, INDENT, uses_colour);
}

static void print_rows(struct buffer *out, const why_rows *rows, size_t most, bool uses_colour)
{
	struct cells cells = { 0 };

	array_for_each (row, rows->items, MIN(rows->count, most))
		print_row(out, &cells, row, uses_colour);
	cells_deinit(&cells);
}

void render_why(struct buffer *out, const struct why_view *view, size_t most, bool uses_colour)
{
	if (view->heading)
		print_line(out, "# %s", view->heading);
	print_rows(out, &view->rows, most, uses_colour);
	if (!view->rows.count)
		buffer_text(out, "\nNo finding.\n");
	if (view->undecided.count)
		buffer_text(out, "\nUndecided:\n");
	print_rows(out, &view->undecided, most, uses_colour);
	buffer_char(out, '\n');
	size_t more = view->rows.count - MIN(most, view->rows.count) + view->undecided.count -
		      MIN(most, view->undecided.count);
	if (more)
		print_line(out, "# And %zu more, which --top 0 shows.", more);
	vec_for_each (note, &view->notes)
		print_line(out, "# %s", *note);
}
