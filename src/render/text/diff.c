/* The tables of `hotlens diff`. */
#include "render/text/views.h"

void render_diff_heading(struct buffer *out, const struct comparison *comparison, const struct event *event)
{
	print_line(out, "# Event '%s'", event->name);
	buffer_text(out, comparison->sides->command ? "#\n# Commands:\n" : "#\n# Data files:\n");
	for (uint32_t i = 0; i < comparison->side_count; i++)
		print_line(out, "#  [%u] %s%s", i, comparison->sides[i].name, i ? "" : " (Baseline)");
	print_line(out, "#");
}

void render_diff_notes(struct buffer *out, struct diff_notes *notes)
{
	vec_for_each (sentence, &notes->sentences)
		print_line(out, "# %s", *sentence);
	diff_notes_deinit(notes);
}

void render_run_figures(struct buffer *out, const struct run_figures *figures)
{
	array_for_each (figure, figures->items, RUN_FIGURES) {
		buffer_printf(out, "# %s: ", figure->title);
		word_figure(out, figure, 0);
		buffer_text(out, " -> ");
		word_figure(out, figure, 1);
		buffer_text(out, ", ");
		word_change(out, &figure->change);
		buffer_text(out, figure->is_regression ? ": FAIL\n" : "\n");
	}
	if (figures->ending)
		print_line(out, "# %s", figures->ending);
	buffer_text(out, "#\n");
}

static void print_summary(struct buffer *out, const struct diff *diff, const struct diff_table *table)
{
	const struct diff_entry *sums = table->sum.entries;
	struct diff_notes notes = { 0 };

	for (uint32_t i = 1; i < diff->comparison->side_count; i++) {
		buffer_text(out, "# Total: ");
		word_cost(out, diff_table_counts_time(table, 0), sums[0].cost);
		buffer_text(out, " -> ");
		word_cost(out, diff_table_counts_time(table, i), sums[i].cost);
		buffer_text(out, ", ");
		word_change(out, &sums[i].change);
		buffer_text(out, sums[i].is_regression ? ": FAIL\n" : "\n");
	}
	diff_note_table(&notes, diff, table);
	render_diff_notes(out, &notes);
	if (table->hidden_rows)
		buffer_printf(out, "# Rows not shown: %zu\n", table->hidden_rows);
	buffer_text(out, "#\n");
}

void render_diff(struct output *output, const struct diff *diff, const struct diff_style *style)
{
	const struct diff_columns columns = { diff, style->shows_period, style->shows_formula };

	vec_for_each (table, &diff->tables) {
		buffer_repeat(&output->text, '\n', table != diff->tables.items);
		if (!style->grid.is_quiet) {
			render_diff_heading(&output->text, diff->comparison, table->match->events[0]);
			print_summary(&output->text, diff, table);
		}
		grid_print(output, diff_cell_table(&columns, table), &style->grid);
	}
}

void render_cycles_diff(struct output *output, const struct cycles_diff *diff, const struct grid_style *style)
{
	vec_for_each (table, &diff->tables) {
		if (!style->is_quiet)
			render_diff_heading(&output->text, diff->comparison, table->events[0]);
		grid_print(output, cycles_cell_table(diff, table), style);
	}
}
