#include "render/text/diff.h"

#include <inttypes.h>
#include <math.h>

#include "render/escape.h"

/* What a cell is made from. */
struct cell {
	const struct diff_options *options;
	const struct diff_table *table;
	const struct diff_entry *baseline, *entry;
	uint32_t side;
	bool is_bare; /* for a program to read */
};

typedef enum colour cell_writer(struct buffer *out, const struct cell *cell);

struct diff_column {
	const char *title;
	cell_writer *write;
	uint32_t side;
};

struct diff_writer {
	const struct diff *diff;
	const struct diff_style *style;
	VEC(struct diff_column) columns;
	VEC(uint32_t) keys; /* those of the plan's that follow the columns */
	struct buffer text;
	struct arena arena;
};

void render_cost(struct buffer *out, const struct event *event, double cost)
{
	if (event_counts_time(event))
		buffer_printf(out, "%.2f ms", cost / 1e6);
	else
		buffer_printf(out, "%.0f", cost);
}

static void add_percent(struct buffer *out, double percent)
{
	if (isinf(percent))
		buffer_text(out, "+inf");
	else
		buffer_printf(out, "%+.1f%%", percent);
}

static void add_interval(struct buffer *out, const struct change *change)
{
	add_percent(out, change->low);
	buffer_text(out, " to ");
	add_percent(out, change->high);
}

void render_change(struct buffer *out, const struct change *change)
{
	add_percent(out, change->percent);
	buffer_text(out, " (95% interval: ");
	add_interval(out, change);
	buffer_text(out, change->is_significant ? ")" : "; within the noise)");
}

/* Red for a rise and green for a fall, unless it is noise. */
static enum colour colour_of_change(const struct change *change)
{
	return !change->is_significant ? COLOUR_FAINT : change->percent > 0 ? COLOUR_HOT : COLOUR_WARM;
}

void render_diff_heading(struct buffer *out, const struct comparison *comparison, const struct event *event)
{
	buffer_text(out, "# Event '");
	escape_text(out, event->name);
	buffer_text(out, "'\n#\n# Data files:\n");
	for (uint32_t i = 0; i < comparison->side_count; i++) {
		buffer_printf(out, "#  [%u] ", i);
		escape_text(out, comparison->sides[i].recording->name);
		buffer_text(out, i ? "\n" : " (Baseline)\n");
	}
	buffer_text(out, "#\n");
}

static enum colour write_cost(struct buffer *out, const struct cell *cell)
{
	if (cell->is_bare)
		buffer_printf(out, "%.0f", cell->entry->cost);
	else
		render_cost(out, cell->table->events[cell->side], cell->entry->cost);
	return COLOUR_NONE;
}

static enum colour write_samples(struct buffer *out, const struct cell *cell)
{
	buffer_decimal(out, cell->entry->tally.samples, 0);
	return COLOUR_NONE;
}

static enum colour write_change(struct buffer *out, const struct cell *cell)
{
	if (isinf(cell->entry->change.percent))
		buffer_text(out, "new");
	else
		add_percent(out, cell->entry->change.percent);
	return colour_of_change(&cell->entry->change);
}

static enum colour write_interval(struct buffer *out, const struct cell *cell)
{
	add_interval(out, &cell->entry->change);
	return COLOUR_NONE;
}

static enum colour write_verdict(struct buffer *out, const struct cell *cell)
{
	const struct change *change = &cell->entry->change;

	buffer_text(out, cell->entry->is_regression ? "FAIL"
			 : !change->is_significant  ? "noise"
			 : change->percent > 0	    ? "more"
						    : "less");
	return colour_of_change(change);
}

static enum colour write_share(struct buffer *out, const struct cell *cell)
{
	if (cell->entry->row_count)
		buffer_printf(out, "%.2f%s", cell->entry->percent, cell->is_bare ? "" : "%");
	return colour_of_percent(cell->entry->percent);
}

static enum colour write_period(struct buffer *out, const struct cell *cell)
{
	if (cell->entry->row_count || !cell->side)
		buffer_decimal(out, cell->entry->tally.period, 0);
	return COLOUR_NONE;
}

static enum colour write_result(struct buffer *out, const struct cell *cell)
{
	enum diff_method method = cell->options->method;
	double result = cell->entry->result;

	if (isnan(result))
		buffer_text(out, cell->entry->row_count ? "N/A" : "");
	else if (method == DIFF_RATIO || method == DIFF_WEIGHTED)
		buffer_printf(out, "%.*f", method == DIFF_RATIO ? 6 : 0, result);
	else
		buffer_printf(out, "%+.2f%%", result);
	return method == DIFF_DELTA || method == DIFF_DELTA_ABS ? colour_of_percent(fabs(result))
								: COLOUR_NONE;
}

static enum colour write_formula(struct buffer *out, const struct cell *cell)
{
	const struct diff_options *options = cell->options;
	uint64_t old = cell->baseline->tally.period, new = cell->entry->tally.period;

	if (!cell->entry->row_count)
		return COLOUR_NONE;
	if (options->method == DIFF_RATIO)
		buffer_printf(out, "%" PRIu64 " / %" PRIu64, new, old);
	else if (options->method == DIFF_WEIGHTED)
		buffer_printf(out, "(%" PRIu64 " * %.0f) - (%" PRIu64 " * %.0f)", new, options->new_weight,
			      old, options->old_weight);
	else if (options->method == DIFF_CHANGE)
		buffer_printf(out, "(%.0f * 100 / %" PRIu64 ") - 100", cell->entry->cost, old);
	else
		buffer_printf(out, "(%" PRIu64 " * 100 / %" PRIu64 ") - (%" PRIu64 " * 100 / %" PRIu64 ")",
			      new, cell->table->totals[cell->side].period, old,
			      cell->table->totals[0].period);
	return COLOUR_NONE;
}

static void add_column(struct diff_writer *writer, const char *title, cell_writer *write, uint32_t side)
{
	if (writer->diff->comparison->side_count > 2)
		title = arena_printf(&writer->arena, "%s/%u", title, side);
	vec_push(&writer->columns, (struct diff_column){ title, write, side });
}

static void choose_columns(struct diff_writer *writer)
{
	static const char *const titles[] = { [DIFF_DELTA] = "Delta",
					      [DIFF_DELTA_ABS] = "Delta Abs",
					      [DIFF_RATIO] = "Ratio",
					      [DIFF_WEIGHTED] = "Weighted diff" };
	enum diff_method method = writer->diff->options->method;

	for (uint32_t side = 0; side < writer->diff->comparison->side_count; side++) {
		if (method == DIFF_CHANGE) {
			add_column(writer, side ? "New" : "Old", write_cost, side);
			add_column(writer, side ? "New samples" : "Old samples", write_samples, side);
		} else {
			add_column(writer, side ? titles[method] : "Baseline",
				   side ? write_result : write_share, side);
		}
		if (method == DIFF_CHANGE && side) {
			add_column(writer, "Change", write_change, side);
			add_column(writer, "95% interval", write_interval, side);
			add_column(writer, "Verdict", write_verdict, side);
		}
		if (writer->style->shows_formula && side)
			add_column(writer, "Formula", write_formula, side);
		if (writer->style->shows_period)
			add_column(writer, side ? "Period" : "Base period", write_period, side);
	}
}

/* Under perf's methods, as in a report, a filter on one name takes the place of its column. */
static void choose_keys(struct diff_writer *writer)
{
	const struct report_plan *plan = writer->diff->plan;

	for (uint32_t key = 0; key < plan->keys.count; key++) {
		bool is_shown = writer->diff->options->method == DIFF_CHANGE;

		for (uint32_t i = 0; i < plan->shown.count; i++)
			is_shown |=
				plan->shown.items[i].kind == COLUMN_KEY && plan->shown.items[i].key == key;
		if (is_shown)
			vec_push(&writer->keys, key);
	}
}

/* Without `out`, it only makes room for the cell. */
static void write_cell(struct grid *grid, struct buffer *out, size_t column, const char *text,
		       enum colour colour)
{
	if (out)
		grid_write_cell(grid, out, column, text, colour);
	else
		grid_fit(grid, column, text);
}

static void write_row(struct diff_writer *writer, struct grid *grid, struct buffer *out,
		      const struct diff_table *table, const struct diff_row *row)
{
	size_t count = 0;

	vec_for_each (column, &writer->columns) {
		struct cell cell = { writer->diff->options,	  table,	row->entries,
				     &row->entries[column->side], column->side, grid->style.separator };

		writer->text.size = 0;
		enum colour colour = column->write(&writer->text, &cell);
		write_cell(grid, out, count++, buffer_string(&writer->text), colour);
	}
	vec_for_each (key, &writer->keys)
		write_cell(grid, out, count++, row->cells[*key], COLOUR_NONE);
}

static void write_summary(struct buffer *out, const struct diff *diff, const struct diff_table *table)
{
	const struct diff_entry *sums = table->sum.entries;

	for (uint32_t i = 1; i < diff->comparison->side_count; i++) {
		buffer_text(out, "# Total: ");
		render_cost(out, table->events[0], sums[0].cost);
		buffer_text(out, " -> ");
		render_cost(out, table->events[i], sums[i].cost);
		buffer_text(out, ", ");
		render_change(out, &sums[i].change);
		buffer_text(out, sums[i].is_regression ? ": FAIL\n" : "\n");
	}
	if (diff->options->normalizes)
		buffer_text(out, "# New costs are scaled to the old total.\n");
	if (table->hidden_rows)
		buffer_printf(out, "# Rows not shown: %zu\n", table->hidden_rows);
	buffer_text(out, "#\n");
}

static void write_table(struct diff_writer *writer, struct output *output, const struct diff_table *table)
{
	const struct diff *diff = writer->diff;
	struct grid grid = { .style = writer->style->grid };

	if (!grid.style.is_quiet) {
		render_diff_heading(&output->text, diff->comparison, table->events[0]);
		write_summary(&output->text, diff, table);
	}
	vec_for_each (column, &writer->columns)
		grid_add_column(&grid, column->title, true, 0);
	vec_for_each (key, &writer->keys)
		grid_add_column(&grid, diff->plan->keys.items[*key]->title, false, 0);
	vec_for_each (row, &table->rows)
		write_row(writer, &grid, NULL, table, row);
	grid_write_heading(&grid, &output->text);
	for (size_t i = 0; i < table->rows.count && output_trickle(output); i++)
		write_row(writer, &grid, &output->text, table, &table->rows.items[i]);
	grid_deinit(&grid);
}

void render_diff(struct output *output, const struct diff *diff, const struct diff_style *style)
{
	struct diff_writer writer = { .diff = diff, .style = style };

	choose_columns(&writer);
	choose_keys(&writer);
	vec_for_each (table, &diff->tables) {
		buffer_repeat(&output->text, '\n', table != diff->tables.items);
		write_table(&writer, output, table);
	}
	vec_deinit(&writer.columns);
	vec_deinit(&writer.keys);
	buffer_deinit(&writer.text);
	arena_deinit(&writer.arena);
}
