#include "view/diff/brief.h"

enum { FEWEST_ROWS = 5 };

/* Rows come by what they are: a failure, another change, or noise that fills a short table. */
enum row_class { ROW_FAILED, ROW_CHANGED, ROW_NOISE };

static enum row_class class_of(const struct diff_entry *entry)
{
	return entry->is_regression ? ROW_FAILED : entry->change.is_significant ? ROW_CHANGED : ROW_NOISE;
}

static void choose_rows(struct brief_diff *brief)
{
	for (enum row_class class = ROW_FAILED; class <= ROW_NOISE; class ++) {
		vec_for_each (row, &brief->table->rows) {
			if (class_of(&row->entries[1]) != class)
				continue;
			if (brief->row_count < (class == ROW_NOISE ? FEWEST_ROWS : MOST_BRIEF_ROWS))
				brief->rows[brief->row_count++] = row;
			else
				brief->changes_left_out += class != ROW_NOISE;
		}
	}
}

static void add_figure_cells(struct cells *cells, const struct run_figure *figure)
{
	buffer_text(cell_add(cells, CELL_TEXT, .title = ""), figure->title);
	word_figure(cell_add(cells, CELL_NUMBER, .title = "Old"), figure, 0);
	word_figure(cell_add(cells, CELL_NUMBER, .title = "New"), figure, 1);
	add_change_cells(cells, &figure->change, figure->is_regression);
}

static void add_row_cells(struct cells *cells, const struct brief_diff *brief, const struct diff_row *row)
{
	const struct report_plan *plan = brief->diff->plan;
	struct buffer *name = cell_add(cells, row->cells ? CELL_NAME : CELL_TEXT, .title = "");

	if (!row->cells)
		buffer_text(name, "Total");
	for (uint32_t key = 0; row->cells && key < plan->keys.count; key++)
		buffer_printf(name, "%s%s", key ? ": " : "",
			      sort_key_bare_text(plan->keys.items[key], row->cells[key]));
	for (int side = 0; side < 2; side++)
		word_cost(cell_add(cells, CELL_NUMBER, .title = side ? "New" : "Old"),
			  diff_table_counts_time(brief->table, side), row->entries[side].cost);
	add_change_cells(cells, &row->entries[1].change, row->entries[1].is_regression);
}

static void fill_row(struct cells *cells, const struct cell_table *rows, size_t index)
{
	const struct brief_diff *brief = rows->view;

	index %= rows->count; /* any row has the titles */
	if (index < brief->figure_count)
		add_figure_cells(cells, &brief->diff->options->figures->items[index]);
	else if (index == brief->figure_count)
		add_row_cells(cells, brief, &brief->table->sum);
	else
		add_row_cells(cells, brief, brief->rows[index - brief->figure_count - 1]);
}

struct cell_table brief_cell_table(struct brief_diff *brief, const struct diff *diff,
				   const struct diff_table *table)
{
	bool has_figures = diff->options->figures && (!table || table == diff->tables.items);

	*brief = (struct brief_diff){ diff, table, .figure_count = has_figures ? RUN_FIGURES : 0 };
	if (table)
		choose_rows(brief);
	return (struct cell_table){ fill_row, brief->figure_count + (table ? 1 + brief->row_count : 0),
				    .view = brief };
}
