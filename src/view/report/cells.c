#include "view/report/cells.h"

enum { PERCENT_WIDTH = 8, MEAN_WIDTH = 8, COUNT_WIDTH = 12 };

static void add_key_cell(struct cells *cells, const struct report *report, const struct column *column,
			 const struct report_row *row)
{
	const struct dimension *key = report->plan->keys.items[column->key];
	unsigned traits = key->traits;
	enum cell_kind kind = traits & (KEY_SHOWS_SYMBOL | KEY_NEEDS_TYPES | KEY_IS_WRITTEN_FUNCTION)
				      ? CELL_NAME
			      : traits & KEY_SHOWS_BINARY ? CELL_PATH
							  : CELL_TEXT;
	bool is_link = row && traits & (KEY_SHOWS_SYMBOL | KEY_AS_WRITTEN | KEY_NAMES_DATA) &&
		       !(traits & KEY_OF_SOURCE);

	buffer_text(cell_add(cells, kind, .title = column->title,
			     .code = is_link ? &sort_key_location(key, &row->item)->resolved : NULL,
			     .full_name = row ? item_full_name(&report->keys, &row->item, traits) : NULL),
		    row ? row->cells[column->key] : "");
}

static void add_measure_cell(struct cells *cells, const struct report *report,
			     const struct report_table *table, const struct column *column,
			     const struct report_row *row)
{
	enum column_kind kind = column->kind;
	bool is_share = column_is_share(kind);
	int each = is_share || column_is_of_source(kind) ? PERCENT_WIDTH
		   : column_is_mean(kind)		 ? MEAN_WIDTH
							 : COUNT_WIDTH,
	    width = cells->is_bare ? 0 : each - 1;
	double percent = is_share && row ? report_measure(report, table, row, kind, table->main_column) : 0;
	struct buffer *text = cell_add(cells, is_share ? CELL_SHARE : CELL_NUMBER, style_of_percent(percent),
				       column->title, each * (int)table->events.count, .percent = percent);

	for (uint32_t i = 0; row && i < table->events.count; i++) {
		double value = is_share && i == table->main_column
				       ? percent
				       : report_measure(report, table, row, kind, i);

		buffer_repeat(text, ' ', width || i);
		if (isnan(value)) {
			buffer_printf(text, "%*s", width, "N/A");
		} else if (is_share) {
			buffer_hundredths(text, value, MAX(width - 1, 0));
			buffer_char(text, '%');
		} else if (column_is_of_source(kind)) {
			buffer_printf(text, "%*.1f%%", MAX(width - 1, 0), value);
		} else if (column_is_mean(kind)) {
			buffer_printf(text, "%*.1f", width, value);
		} else {
			buffer_decimal(text,
				       kind == COLUMN_SAMPLES ? row->sums[i].self.samples
							      : row->sums[i].self.period,
				       width);
		}
	}
}

static void add_cells(struct cells *cells, const struct report *report, const struct report_table *table,
		      const struct report_row *row, uint32_t level)
{
	array_for_each (column, table->columns, table->column_count) {
		if (!column_has_level(column->kind))
			add_measure_cell(cells, report, table, column, row);
		else if (column->level != level)
			continue;
		else if (column->kind == COLUMN_KEY)
			add_key_cell(cells, report, column, row);
		else if (row && row->ipc > 0)
			buffer_printf(cell_add(cells, CELL_TEXT, .title = column->title), "%-5.2f [%5.1f%%]",
				      row->ipc, row->coverage);
		else
			buffer_text(cell_add(cells, CELL_TEXT, .title = column->title), "-      -");
	}
}

void report_row_cells(struct cells *cells, const struct report *report, const struct report_table *table,
		      const struct report_row *row)
{
	add_cells(cells, report, table, row, row ? row->level : 0);
}

void report_level_titles(struct cells *cells, const struct report *report, const struct report_table *table,
			 uint32_t level)
{
	add_cells(cells, report, table, NULL, level);
}

void report_tree_cells(struct cells *cells, const struct report *report, const struct report_table *table,
		       const struct report_row *row)
{
	struct cells keys = { 0 };
	struct buffer *text = NULL;

	if (!report->plan->is_hierarchy) {
		report_row_cells(cells, report, table, row);
		return;
	}
	add_cells(cells, report, table, row, NO_INDEX);
	report_row_cells(&keys, report, table, row);
	vec_for_each (key, &keys.list) {
		const char *words = cell_text(&keys, key);

		if (cell_is_number(key))
			continue;
		if (text)
			buffer_text(text, "  ");
		else
			text = cell_add(cells, CELL_NAME, .title = table->levels_title);
		buffer_text(text, words + strspn(words, " "));
	}
	cells_deinit(&keys);
}

bool report_word_states(struct buffer *out, const struct report *report)
{
	const char *lead = ";";
	uint64_t total = 0;

	array_for_each (time, report->by_state, STATE_COUNT)
		total += *time;
	if (!total)
		return false;
	buffer_text(out, "Elapsed in all threads: ");
	word_elapsed_time(out, total);
	for (enum thread_state_kind state = 0; state < STATE_COUNT; state++) {
		if (!report->by_state[state])
			continue;
		buffer_printf(out, "%s %s %.1f%%", lead, state_name(state),
			      percent_of(report->by_state[state], total));
		lead = ",";
	}
	if (report->idle)
		buffer_printf(out, "; %.1f%% is idle", percent_of(report->idle, total));
	return true;
}

void report_word_omitted_rows(struct cells *sentences, const struct report_table *table, size_t shown,
			      double share)
{
	if (shown < table->rows.count)
		buffer_printf(cell_add(sentences, CELL_TEXT),
			      "The %zu coldest rows of the table (%.2f%% of their own).",
			      table->rows.count - shown, share);
	if (table->hidden_rows)
		buffer_printf(cell_add(sentences, CELL_TEXT), "%zu row%s of the table under --percent-limit.",
			      table->hidden_rows, plural(table->hidden_rows));
}

void call_cost_cell(struct cells *cells, const struct chain_options *options, struct tally tally,
		    double percent)
{
	struct buffer *text = cell_add(cells, CELL_SHARE, style_of_percent(percent), .percent = percent);

	if (options->value == CHAIN_PERCENT)
		word_percent(text, percent);
	else
		buffer_decimal(text, options->value == CHAIN_COUNT ? tally.samples : tally.period, 0);
}

void call_frame_cells(struct cells *cells, const char *lead, const struct call_node *node)
{
	if (*lead)
		buffer_text(cell_add(cells, CELL_TEXT), lead);
	buffer_text(cell_add(cells, CELL_NAME, .code = &node->location->resolved), node->text);
	if (node->history)
		buffer_printf(cell_add(cells, CELL_TEXT), " (%s)", node->history);
}

static void word_cycles(struct buffer *text, uint64_t cycles)
{
	if (cycles < 1000)
		buffer_decimal(text, cycles, 0);
	else
		buffer_printf(text, cycles < 1000000 ? "%.1fK" : "%.1fM",
			      (double)cycles / (cycles < 1000000 ? 1e3 : 1e6));
}

/* With `run`, the line for one of the row's starts, which has its share in brackets. */
static void add_block_line(struct cells *cells, const struct blocks *blocks, const struct block_table *table,
			   const struct block_row *row, const struct block_run *run)
{
	const struct run *sums = run ? &run->sums : &row->sums;
	enum style style = run ? STYLE_FAINT : STYLE_PLAIN;
	struct buffer *text = cell_add(cells, CELL_SHARE, run ? style : style_of_percent(row->percent),
				       "Sampled Cycles%", .percent = row->percent);

	buffer_repeat(text, '(', run != NULL);
	word_percent(text, run ? run->percent : row->percent);
	buffer_repeat(text, ')', run != NULL);
	word_cycles(cell_add(cells, CELL_NUMBER, style, "Sampled Cycles"), sums->cycles);
	text = cell_add(cells, CELL_NUMBER, style, "Avg Cycles%");
	if (!run)
		word_percent(text, row->average_percent);
	text = cell_add(cells, CELL_NUMBER, style, "Avg Cycles");
	if (sums->timed_count)
		word_cycles(text, sums->cycles / sums->timed_count);
	if (table->counted->counters.count)
		branch_counters_text(cell_add(cells, CELL_TEXT, style, "Branch Counter"),
				     blocks->keys.profile, table->event->index, sums,
				     blocks->keys.code->is_verbose);
	text = cell_add(cells, CELL_TEXT, style, "[Program Block Range]",
			.code = row->last ? &row->last->resolved : NULL);
	buffer_repeat(text, ' ', run ? 2 : 0);
	buffer_text(text, run ? run->range : row->range);
	buffer_text(cell_add(cells, CELL_PATH, style, "Shared Object"), run ? "" : row->binary);
	buffer_text(cell_add(cells, CELL_NAME, style, "Symbol"), run ? "" : row->function);
}

static void fill_block(struct cells *cells, const struct cell_table *rows, size_t index)
{
	static const struct block_row blank = { .range = "", .binary = "", .function = "" };
	const struct block_table *table = rows->part;
	const struct block_row *row = index < rows->count ? &table->rows.items[index] : &blank;

	add_block_line(cells, rows->view, table, row, NULL);
	for (size_t i = 0; row->run_count > 1 && !cells->is_bare && i < row->run_count; i++)
		add_block_line(cells, rows->view, table, row, &row->runs[i]);
}

struct cell_table block_cell_table(const struct blocks *blocks, const struct block_table *table)
{
	return (struct cell_table){ fill_block, table->rows.count, blocks, table };
}
