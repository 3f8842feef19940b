/* The list of `locks`. */
#include "render/text/views.h"

enum { SOURCE_INDENT = 29 };

static void print_lines(struct buffer *out, struct cells *cells, struct lock_lines lines, enum line_role role,
			size_t most, bool uses_colour)
{
	array_for_each (line, lines.items, MIN(lines.count, most)) {
		lock_line_cells(cells, line, role);
		print_cell_line(out, cells, uses_colour);
		if (!line->source)
			continue;
		buffer_printf(cell_add(cells, CELL_SOURCE, STYLE_SOURCE, .gap = SOURCE_INDENT), "| %s",
			      line->source);
		print_cell_line(out, cells, uses_colour);
	}
	if (lines.count > most)
		print_line(out, "%*sand %zu more, which --lines 0 shows", SOURCE_INDENT, "",
			   lines.count - most);
}

void render_locks(struct buffer *out, const struct locks_view *view, size_t most_lines, bool uses_colour)
{
	struct cells cells = { 0 };
	bool is_idle = false;

	if (view->heading)
		print_line(out, "# %s", view->heading);
	vec_for_each (row, &view->rows) {
		if (row->is_idle && !is_idle)
			buffer_text(out, "\nIdle, waiting for work or for other threads:\n");
		is_idle = row->is_idle;
		buffer_char(out, '\n');
		lock_title_cells(&cells, row);
		print_cell_line(out, &cells, uses_colour);
		for (enum line_role role = 0; role < LINE_ROLES; role++)
			print_lines(out, &cells, row->lines[role], role, most_lines, uses_colour);
	}
	buffer_text(out, view->rows.count ? "\n" : "\nNo wait for a lock was found.\n\n");
	vec_for_each (note, &view->notes)
		print_line(out, "# %s", *note);
	cells_deinit(&cells);
}
