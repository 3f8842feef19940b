#include "view/diff/cells.h"

#include <inttypes.h>

void word_cost(struct buffer *out, bool is_time, double cost)
{
	if (is_time)
		buffer_printf(out, "%.2f ms", cost / 1e6);
	else
		buffer_printf(out, "%.0f", cost);
}

void word_figure(struct buffer *out, const struct run_figure *figure, int side)
{
	double value = figure->change.sides[side].mean;

	if (figure->is_time)
		word_cost(out, true, value);
	else
		buffer_printf(out, "%.1f MiB", value / (1 << 20));
}

static void word_growth(struct buffer *out, double percent)
{
	if (isinf(percent))
		buffer_text(out, "+inf");
	else
		buffer_printf(out, "%+.1f%%", percent);
}

static void word_interval(struct buffer *out, const struct change *change)
{
	word_growth(out, change->low);
	buffer_text(out, " to ");
	word_growth(out, change->high);
}

void word_change(struct buffer *out, const struct change *change)
{
	word_growth(out, change->percent);
	buffer_text(out, " (95% interval: ");
	word_interval(out, change);
	buffer_text(out, change->is_significant ? ")" : "; within the noise)");
}

void add_change_cells(struct cells *cells, const struct change *change, bool is_regression)
{
	enum style style = !change->is_significant ? STYLE_FAINT
			   : change->percent > 0   ? STYLE_HOT
						   : STYLE_WARM;
	struct buffer *text = cell_add(cells, CELL_NUMBER, style, "Change");

	if (isinf(change->percent))
		buffer_text(text, "new");
	else
		word_growth(text, change->percent);
	word_interval(cell_add(cells, CELL_NUMBER, .title = "95% interval"), change);
	buffer_text(cell_add(cells, CELL_NUMBER, style, "Verdict"), is_regression	      ? "FAIL"
								    : !change->is_significant ? "noise"
								    : change->percent > 0     ? "more"
											      : "less");
}

static void add_cost_cells(struct cells *cells, bool is_time, const struct diff_entry *entry, bool is_new)
{
	struct buffer *text = cell_add(cells, CELL_NUMBER, .title = is_new ? "New" : "Old");

	if (cells->is_bare)
		buffer_printf(text, "%.0f", entry->cost);
	else
		word_cost(text, is_time, entry->cost);
	buffer_decimal(cell_add(cells, CELL_NUMBER, .title = is_new ? "New samples" : "Old samples"),
		       entry->tally.samples, 0);
	if (is_new)
		add_change_cells(cells, &entry->change, entry->is_regression);
}

static void add_baseline_cell(struct cells *cells, const struct diff_entry *entry)
{
	struct buffer *text = cell_add(cells, CELL_SHARE, style_of_percent(entry->percent), "Baseline",
				       .percent = entry->percent);

	if (entry->row_count)
		buffer_printf(text, "%.2f%s", entry->percent, cells->is_bare ? "" : "%");
}

static void add_result_cell(struct cells *cells, enum diff_method method, const struct diff_entry *entry)
{
	static const char *const titles[] = { [DIFF_DELTA] = "Delta",
					      [DIFF_DELTA_ABS] = "Delta Abs",
					      [DIFF_RATIO] = "Ratio",
					      [DIFF_WEIGHTED] = "Weighted diff" };
	bool is_delta = method == DIFF_DELTA || method == DIFF_DELTA_ABS;
	struct buffer *text =
		cell_add(cells, CELL_NUMBER, is_delta ? style_of_percent(fabs(entry->result)) : STYLE_PLAIN,
			 titles[method]);

	if (isnan(entry->result))
		buffer_text(text, entry->row_count ? "N/A" : "");
	else
		buffer_printf(text,
			      is_delta		     ? "%+.2f%%"
			      : method == DIFF_RATIO ? "%.6f"
						     : "%.0f",
			      entry->result);
}

static void add_formula_cell(struct cells *cells, const struct diff_options *options,
			     const struct diff_table *table, const struct diff_entry *entries, uint32_t side)
{
	double old = entries[0].mean_period, new = entries[side].mean_period;
	int digits = table->runs[0].count > 1 || table->runs[side].count > 1;
	struct buffer *text = cell_add(cells, CELL_NUMBER, .title = "Formula");

	if (!entries[side].row_count)
		return;
	if (options->method == DIFF_RATIO)
		buffer_printf(text, "%.*f / %.*f", digits, new, digits, old);
	else if (options->method == DIFF_WEIGHTED)
		buffer_printf(text, "(%.*f * %.0f) - (%.*f * %.0f)", digits, new, options->new_weight, digits,
			      old, options->old_weight);
	else if (options->method == DIFF_CHANGE)
		buffer_printf(text, "(%.*f * 100 / %.*f) - 100", digits, entries[side].cost, digits,
			      entries[0].cost);
	else
		buffer_printf(text, "(%" PRIu64 " * 100 / %" PRIu64 ") - (%" PRIu64 " * 100 / %" PRIu64 ")",
			      entries[side].tally.period, table->runs[side].total.period,
			      entries[0].tally.period, table->runs[0].total.period);
}

/* Of more than two recordings, titles say which one the cells from `first` on are about. */
static void number_titles(struct cells *cells, size_t first, const struct comparison *comparison,
			  uint32_t side)
{
	for (size_t i = first; comparison->side_count > 2 && i < cells->list.count; i++)
		cells->list.items[i].title_number = side + 1;
}

/* Under perf's methods, as in a report, a filter on one name takes the place of its column. */
static bool shows_key(const struct diff *diff, uint32_t key)
{
	vec_for_each (column, &diff->plan->shown)
		if (column->kind == COLUMN_KEY && column->key == key)
			return true;
	return diff->options->method == DIFF_CHANGE;
}

static void fill_diff_row(struct cells *cells, const struct cell_table *rows, size_t index)
{
	const struct diff_columns *columns = rows->view;
	const struct diff *diff = columns->diff;
	const struct diff_table *table = rows->part;
	const struct diff_row *row = index < rows->count ? &table->rows.items[index] : &table->sum;

	for (uint32_t side = 0; side < diff->comparison->side_count; side++) {
		const struct diff_entry *entry = &row->entries[side];
		size_t first = cells->list.count;

		if (diff->options->method == DIFF_CHANGE)
			add_cost_cells(cells, diff_table_counts_time(table, side), entry, side);
		else if (side)
			add_result_cell(cells, diff->options->method, entry);
		else
			add_baseline_cell(cells, entry);
		if (columns->shows_formula && side)
			add_formula_cell(cells, diff->options, table, row->entries, side);
		if (columns->shows_period)
			cell_add(cells, CELL_NUMBER, .title = side ? "Period" : "Base period");
		if (columns->shows_period && (entry->row_count || !side))
			buffer_decimal(&cells->text, entry->tally.period, 0);
		number_titles(cells, first, diff->comparison, side);
	}
	for (uint32_t key = 0; key < diff->plan->keys.count; key++)
		if (shows_key(diff, key) &&
		    dimension_applies(diff->plan->keys.items[key], table->match->events[0]))
			buffer_text(cell_add(cells, CELL_TEXT, .title = diff->plan->keys.items[key]->title),
				    row->cells ? row->cells[key] : "");
}

struct cell_table diff_cell_table(const struct diff_columns *columns, const struct diff_table *table)
{
	return (struct cell_table){ fill_diff_row, table->rows.count, columns, table };
}

/* perf pairs the first eight values as they came; these are paired by rank. */
static void word_spread(struct buffer *out, const struct cycles_entry *old, const struct cycles_entry *new)
{
	static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	int gaps[CYCLE_QUANTILES], least = UINT16_MAX, most = 0;

	for (size_t i = 0; i < CYCLE_QUANTILES; i++) {
		gaps[i] = abs(new->quantiles[i] - old->quantiles[i]);
		least = MIN(least, gaps[i]);
		most = MAX(most, gaps[i]);
	}
	if (!most || !isfinite(new->error_percent))
		return;
	buffer_printf(out, "± %5.1f%% ", new->error_percent);
	for (size_t i = 0; i < CYCLE_QUANTILES; i++)
		buffer_text(
			out,
			bars[most > least ? (gaps[i] - least) * (int)(ARRAY_SIZE(bars) - 1) / (most - least)
					  : 0]);
}

static void add_block_cells(struct cells *cells, const struct block_row *block, bool is_new)
{
	buffer_text(cell_add(cells, CELL_TEXT, .title = is_new ? "New Block Range" : "[Program Block Range]"),
		    block ? block->range : "");
	struct buffer *text = cell_add(cells, CELL_NUMBER, .title = is_new ? "New Cycles" : "Old Cycles");
	if (block)
		buffer_decimal(text, block->average, 0);
}

static void fill_cycles_row(struct cells *cells, const struct cell_table *rows, size_t index)
{
	static const struct cycles_entry none = { 0 };
	const struct cycles_diff *diff = rows->view;
	const struct cycles_row *row =
		index < rows->count ? &((const struct cycles_table *)rows->part)->rows.items[index] : NULL;
	const struct cycles_entry *old = row ? row->entries : &none;
	double percent = row ? row->baseline_percent : 0;

	word_percent(cell_add(cells, CELL_SHARE, .title = "Baseline", .percent = percent), percent);
	add_block_cells(cells, old->block, false);
	for (uint32_t side = 1; side < diff->comparison->side_count; side++) {
		const struct cycles_entry *new = row ? &row->entries[side] : &none;
		size_t first = cells->list.count;

		add_block_cells(cells, new->block, true);
		struct buffer *text = cell_add(cells, CELL_NUMBER, .title = "Cycles Diff");
		if (old->block && new->block)
			buffer_printf(text, "%" PRId64, new->difference);
		else
			buffer_text(text, old->block ? "gone" : new->block ? "new" : "");
		text = diff->has_spread ? cell_add(cells, CELL_TEXT, .title = "stddev/Hist") : NULL;
		if (text && old->block && new->block)
			word_spread(text, old, new);
		number_titles(cells, first, diff->comparison, side);
	}
	buffer_text(cell_add(cells, CELL_PATH, .title = "Shared Object"), row ? row->block->binary : "");
	buffer_text(cell_add(cells, CELL_NAME, .title = "Symbol"), row ? row->block->function : "");
}

struct cell_table cycles_cell_table(const struct cycles_diff *diff, const struct cycles_table *table)
{
	return (struct cell_table){ fill_cycles_row, table->rows.count, diff, table };
}
