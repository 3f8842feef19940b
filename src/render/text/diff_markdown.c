/* `diff --format markdown`, as GitHub and GitLab read it. Names are code spans, where nothing is markup. */
#include "render/escape.h"
#include "render/text/views.h"
#include "view/diff/brief.h"

static size_t longest_backticks(const char *text)
{
	size_t longest = 0;

	for (size_t length = 0; *text; text++) {
		length = *text == '`' ? length + 1 : 0;
		longest = MAX(longest, length);
	}
	return longest;
}

/* A bar ends a table's cell even in a code span, unless it follows a backslash. */
static void write_code(struct buffer *out, const char *name, bool is_in_table)
{
	struct buffer plain = { 0 };

	escape_text(&plain, *name ? name : " ");

	const char *text = buffer_string(&plain);
	ptrdiff_t inner = (ptrdiff_t)longest_backticks(text);
	buffer_repeat(out, '`', inner + 1);
	buffer_repeat(out, ' ', inner > 0);
	for (; *text; text++) {
		if (is_in_table && *text == '|')
			buffer_text(out, "\\|");
		else if (is_in_table && *text == '\\' && text[1] == '|')
			buffer_text(out, "\\x5c");
		else
			buffer_char(out, *text);
	}
	buffer_repeat(out, ' ', inner > 0);
	buffer_repeat(out, '`', inner + 1);
	buffer_deinit(&plain);
}

static void write_row(struct buffer *out, struct cells *cells)
{
	vec_for_each (cell, &cells->list) {
		const char *text = cell_text(cells, cell);

		buffer_text(out, "| ");
		if (cell->kind == CELL_NAME)
			write_code(out, text, true);
		else
			buffer_printf(out,
				      cell->style == STYLE_HOT || cell->style == STYLE_WARM ? "**%s**" : "%s",
				      text);
		buffer_char(out, ' ');
	}
	buffer_text(out, "|\n");
}

static void write_table(struct buffer *out, struct cell_table table)
{
	struct cells cells = { 0 };

	vec_for_each (cell, &cell_table_row(&table, table.count, &cells)->list)
		buffer_printf(out, "| %s ", cell->title);
	buffer_text(out, "|\n");
	vec_for_each (cell, &cells.list)
		buffer_text(out, cell_is_number(cell) ? "|--:" : "|:--");
	buffer_text(out, "|\n");
	for (size_t i = 0; i < table.count; i++)
		write_row(out, cell_table_row(&table, i, &cells));
	cells_deinit(&cells);
}

static void write_notes(struct buffer *out, const struct brief_diff *brief)
{
	size_t others = brief->table->rows.count + brief->table->hidden_rows - brief->row_count;
	struct diff_notes notes = { 0 };

	diff_note_table(&notes, brief->diff, brief->table);
	buffer_char(out, '\n');
	if (others)
		buffer_printf(out, "Rows not shown: %zu, of which %zu changed.\n", others,
			      brief->changes_left_out);
	vec_for_each (sentence, &notes.sentences)
		buffer_printf(out, "%s\n", *sentence);
	diff_notes_deinit(&notes);
}

static void write_verdict(struct buffer *out, const struct diff *diff)
{
	double limit = diff->options->fail_above;

	if (diff->options->figures && diff->options->figures->ending)
		buffer_printf(out, "\n%s\n", diff->options->figures->ending);
	if (diff->regressions) {
		buffer_printf(out, "\n**Failed:** %zu of the costs rose by more than %g%%.\n",
			      diff->regressions, limit);
	} else if (diff->doubt) {
		buffer_text(out, "\n**Undecided:** ");
		write_code(out, diff->doubt, false);
		buffer_text(out, ".\n");
	} else if (limit >= 0) {
		buffer_printf(out, "\n**Passed:** no cost surely rose by more than %g%%.\n", limit);
	}
}

void render_diff_markdown(struct buffer *out, const struct diff *diff)
{
	struct brief_diff brief;

	write_code(out, diff->comparison->sides[0].name, false);
	buffer_text(out, " → ");
	write_code(out, diff->comparison->sides[1].name, false);
	buffer_char(out, '\n');
	vec_for_each (table, &diff->tables) {
		buffer_text(out, "\nEvent ");
		write_code(out, table->match->events[0]->name, false);
		buffer_text(out, ":\n\n");
		write_table(out, brief_cell_table(&brief, diff, table));
		write_notes(out, &brief);
	}
	if (!diff->tables.count && diff->options->figures) {
		buffer_char(out, '\n');
		write_table(out, brief_cell_table(&brief, diff, NULL));
	}
	write_verdict(out, diff);
}
