/* The findings that `run` ends with. They are comment lines, so that the report's rows stay the only ones. */
#include "render/text/views.h"

enum { MOST_FINDINGS = 3, INDENT = 9 };

static void print_comment(struct buffer *out, const char *text, enum style style, bool uses_colour)
{
	struct buffer lines = { 0 };

	print_paragraph(&lines, text, style, INDENT, uses_colour);
	for (const char *line = buffer_string(&lines), *end; (end = strchr(line, '\n')); line = end + 1) {
		buffer_char(out, '#');
		buffer_add(out, line, (size_t)(end + 1 - line));
	}
	buffer_deinit(&lines);
}

void render_why_summary(struct buffer *out, const struct why_view *view, const char *command, bool is_deep,
			bool uses_colour)
{
	size_t shown = MIN(view->rows.count, MOST_FINDINGS), more = view->rows.count - shown;
	const char *deeper = is_deep ? "" : ", and `hotlens run --deep` decides more";
	struct cells cells = { 0 };

	if (view->gaps)
		print_line(out, "# %s", view->gaps);
	if (!shown) {
		print_line(out, "# No finding on why it is slow. `%s` says what %s%s.", command,
			   view->undecided.count ? "is undecided" : "was looked at", deeper);
		return;
	}
	print_line(out, "# Why it is slow:");
	array_for_each (row, view->rows.items, shown) {
		buffer_char(out, '#');
		why_title_cells(&cells, row);
		print_cell_line(out, &cells, uses_colour);
		print_comment(out, row->evidence, STYLE_PLAIN, uses_colour);
	}
	if (more)
		print_line(out, "# `%s` has the remedies and %zu more finding%s%s.", command, more,
			   plural(more), deeper);
	else
		print_line(out, "# `%s` has the remedies%s.", command, deeper);
	cells_deinit(&cells);
}
