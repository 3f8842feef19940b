#include "render/text/report.h"

#include <inttypes.h>
#include <math.h>

#include "base/threads/parallel.h"
#include "render/escape.h"
#include "render/text/about.h"
#include "render/text/call_graph.h"

enum { PERCENT_WIDTH = 8, COUNT_WIDTH = 12, ROWS_A_PAGE = 2048, PAGES_A_THREAD = 2, ROWS_AHEAD = 8 };

static bool is_percentage(enum column_kind kind)
{
	return kind == COLUMN_OVERHEAD || kind == COLUMN_CHILDREN;
}

static size_t measure_width(enum column_kind kind)
{
	return is_percentage(kind) ? PERCENT_WIDTH : COUNT_WIDTH;
}

static void write_lost(struct buffer *out, const struct profile *profile, const struct grid_style *style)
{
	if (!style->is_quiet)
		buffer_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
			      profile->recording.lost_samples);
}

static void write_totals(struct buffer *out, const char *title, bool is_group, struct tally total)
{
	buffer_text(out, "# Samples: ");
	render_rough_count(out, total.samples);
	buffer_text(out, is_group ? " of events '" : " of event '");
	escape_text(out, title);
	buffer_printf(out, "'\n# Event count (approx.): %" PRIu64 "\n", total.period);
}

static void write_preamble(struct buffer *out, const struct report *report, const struct report_table *table)
{
	const struct report_plan *plan = report->plan;
	struct tally total = { 0 };
	uint64_t weight = 0;

	for (uint32_t i = 0; i < plan->elided_count; i++) {
		buffer_printf(out, "# %s: ", plan->elided[i].name);
		escape_text(out, plan->elided[i].value);
		buffer_char(out, '\n');
	}
	for (uint32_t i = 0; i < table->events.count; i++) {
		tally_add(&total, table->totals[i].self);
		weight += table->totals[i].weight;
	}
	write_totals(out, table->title, table->events.count > 1, total);
	if (plan->by_weight)
		buffer_printf(out, "# Total weight : %" PRIu64 "\n", weight);
	if (report->skid_note)
		buffer_printf(out, "# Skid: %s\n", report->skid_note);
	if (table->hidden_rows)
		buffer_printf(out, "# Rows under %g%%, not shown: %zu\n", plan->percent_limit,
			      table->hidden_rows);
	buffer_text(out, "#\n");
}

/* A group's events stand side by side in one cell. */
const char *report_measure_text(struct buffer *text, const struct report *report,
				const struct report_table *table, const struct report_row *row,
				enum column_kind kind, bool is_padded)
{
	text->size = 0;
	if (kind == COLUMN_IPC && row->ipc > 0)
		buffer_printf(text, "%-5.2f [%5.1f%%]", row->ipc, row->coverage);
	else if (kind == COLUMN_IPC)
		buffer_text(text, "-      -");
	for (uint32_t i = 0; kind != COLUMN_IPC && i < table->events.count; i++) {
		int width = is_padded ? (int)measure_width(kind) - 1 : 0;

		buffer_repeat(text, ' ', is_padded || i);
		double percent = is_percentage(kind) ? report_measure(report, table, row, kind, i) : 0;
		if (isnan(percent)) {
			buffer_printf(text, "%*s", width, "N/A");
		} else if (is_percentage(kind)) {
			buffer_hundredths(text, percent, width ? width - 1 : 0);
			buffer_char(text, '%');
		} else if (kind == COLUMN_WEIGHT) {
			buffer_printf(text, "%*.1f", width, report_measure(report, table, row, kind, i));
		} else {
			buffer_decimal(text,
				       kind == COLUMN_SAMPLES ? row->sums[i].self.samples
							      : row->sums[i].self.period,
				       width);
		}
	}
	return buffer_string(text);
}

static void lay_out(struct grid *grid, const struct report *report, const struct report_table *table)
{
	const struct columns *shown = &report->plan->shown;

	for (uint32_t i = 0; i < shown->count; i++) {
		const struct column *column = &shown->items[i];
		bool is_measure = column->kind != COLUMN_KEY && column->kind != COLUMN_IPC;

		grid_add_column(grid, column->title, is_measure,
				is_measure ? table->events.count * measure_width(column->kind) : 0);
		if (column->kind != COLUMN_KEY)
			continue;
		vec_for_each (value, &table->values[column->key])
			grid_fit(grid, i, (*value)->text);
		for (size_t row = 0;
		     report->plan->keys.items[column->key]->traits & KEY_SHOWS_SUM && row < table->rows.count;
		     row++)
			grid_fit(grid, i, table->rows.items[row]->cells[column->key]);
	}
}

struct table_writer {
	struct output *output;
	struct report *report;
	const struct report_table *table;
	struct grid grid;
	size_t window;
	VEC(struct range) pages_rows;
	struct buffer pages[PAGES_A_THREAD * MAX_THREADS]; /* by page, modulo `window` */
};

static void write_row(const struct table_writer *writer, struct grid *grid, const struct report_row *row,
		      struct buffer *text, struct buffer *out)
{
	const struct columns *shown = &writer->report->plan->shown;

	for (uint32_t i = 0; i < shown->count; i++) {
		enum column_kind kind = shown->items[i].kind;
		bool has_colour = grid->style.uses_colour && is_percentage(kind);

		grid_write_cell(grid, out, i,
				kind == COLUMN_KEY ? row->cells[shown->items[i].key]
						   : report_measure_text(text, writer->report, writer->table,
									 row, kind, !grid->style.separator),
				has_colour
					? colour_of_percent(report_measure(writer->report, writer->table, row,
									   kind, writer->table->main_column))
					: COLOUR_NONE);
	}
	if (row->occurrences.count)
		render_call_graph(out, writer->report, writer->table, row, grid->style.uses_colour);
}

static void make_page(void *context, size_t page, UNUSED unsigned worker)
{
	struct table_writer *writer = context;
	struct report_row *const *rows = writer->table->rows.items;
	struct buffer out = writer->pages[page % writer->window], text = { 0 };
	struct grid grid = writer->grid; /* for a scratch buffer of its own */

	grid.scratch = (struct buffer){ 0 };
	out.size = 0;
	for (size_t i = writer->pages_rows.items[page].start, end = writer->pages_rows.items[page].end;
	     i < end; i++) {
		/* Sorted rows lie all over memory, each with its sums and cells right after it. */
		for (size_t line = 0; line < 3 && i + ROWS_AHEAD < end; line++)
			__builtin_prefetch((const char *)&rows[i + ROWS_AHEAD]->occurrences +
					   HOST_CACHE_LINE * line);
		for (size_t key = 0; key < writer->report->plan->keys.count && i + ROWS_AHEAD / 2 < end;
		     key++)
			__builtin_prefetch(rows[i + ROWS_AHEAD / 2]->cells[key]);
		write_row(writer, &grid, rows[i], &text, &out);
	}
	writer->pages[page % writer->window] = out;
	buffer_deinit(&grid.scratch);
	buffer_deinit(&text);
}

static bool write_page(void *context, size_t page)
{
	struct table_writer *writer = context;

	return output_write(writer->output, &writer->pages[page % writer->window]);
}

/*
 * A call graph is taken to cost as much as a row for each chain in it. Only the first rows have large ones.
 */
static void plan_pages(struct table_writer *writer)
{
	const struct report_table *table = writer->table;
	bool has_graphs = writer->report->plan->chains.style != CHAIN_NONE;
	size_t cost = ROWS_A_PAGE;

	for (size_t i = 0; i < table->rows.count; i++) {
		if (cost >= ROWS_A_PAGE) {
			vec_push(&writer->pages_rows, (struct range){ i, i });
			cost = 0;
		}
		vec_last(&writer->pages_rows)->end++;
		cost += 1 + (has_graphs && i < ROWS_A_PAGE ? table->rows.items[i]->occurrences.count : 0);
	}
}

static void write_table(struct output *output, struct report *report, const struct report_table *table,
			const struct grid_style *style)
{
	unsigned threads = report->code->threads;
	struct table_writer writer = {
		output, report, table, { .style = *style }, .window = (size_t)PAGES_A_THREAD * threads
	};

	if (!style->is_quiet)
		write_preamble(&output->text, report, table);
	plan_pages(&writer);
	lay_out(&writer.grid, report, table);
	grid_write_heading(&writer.grid, &output->text);
	parallel_ordered(threads, writer.pages_rows.count, writer.window, make_page, write_page, &writer);
	buffer_text(&output->text, "\n\n");
	for (size_t i = 0; i < writer.window; i++)
		buffer_deinit(&writer.pages[i]);
	vec_deinit(&writer.pages_rows);
	grid_deinit(&writer.grid);
}

void render_report(struct output *output, struct report *report, const struct grid_style *style)
{
	write_lost(&output->text, report->profile, style);
	vec_for_each (table, &report->tables)
		write_table(output, report, table, style);
}

void render_counter_legend(struct buffer *out, const struct profile *profile)
{
	if (!profile->counters.count)
		return;
	buffer_text(out, "# Branch counter abbr list:\n");
	vec_for_each (counter, &profile->counters) {
		buffer_text(out, "# ");
		escape_text(out, counter->event->name);
		buffer_printf(out, " = %s\n", counter->letter);
	}
	buffer_text(out, "# '-' No event occurs\n# '.' It occurs less than once in two runs\n"
			 "# '+' Event occurrences may be lost due to branch counter saturated\n#\n");
}

enum block_cell {
	BLOCK_PERCENT,
	BLOCK_CYCLES,
	BLOCK_AVERAGE_PERCENT,
	BLOCK_AVERAGE,
	BLOCK_COUNTERS,
	BLOCK_RANGE,
	BLOCK_BINARY,
	BLOCK_FUNCTION,
	BLOCK_CELLS
};

struct block_writer {
	const struct blocks *blocks;
	const struct block_table *table;
	struct grid grid;
	struct buffer text;
};

static void add_cycles(struct buffer *text, uint64_t cycles)
{
	if (cycles < 1000)
		buffer_decimal(text, cycles, 0);
	else
		buffer_printf(text, cycles < 1000000 ? "%.1fK" : "%.1fM",
			      (double)cycles / (cycles < 1000000 ? 1e3 : 1e6));
}

/* With `run`, of the line for one of the row's starts, which has its share in brackets. */
static const char *block_cell(struct block_writer *writer, const struct block_row *row,
			      const struct block_run *run, enum block_cell cell)
{
	const struct run *sums = run ? &run->sums : &row->sums;
	struct buffer *text = &writer->text;

	text->size = 0;
	if (cell == BLOCK_PERCENT)
		buffer_printf(text, run ? "(%.2f%%)" : "%.2f%%", run ? run->percent : row->percent);
	else if (cell == BLOCK_CYCLES)
		add_cycles(text, sums->cycles);
	else if (cell == BLOCK_AVERAGE_PERCENT && !run)
		buffer_printf(text, "%.2f%%", row->average_percent);
	else if (cell == BLOCK_AVERAGE && sums->timed_count)
		add_cycles(text, sums->cycles / sums->timed_count);
	else if (cell == BLOCK_COUNTERS)
		branch_counters_text(text, writer->blocks->keys.profile, writer->table->event->index, sums,
				     writer->blocks->keys.code->is_verbose);
	else if (cell == BLOCK_RANGE)
		buffer_printf(text, "%s%s", run ? "  " : "", run ? run->range : row->range);
	else if (cell >= BLOCK_BINARY && !run)
		buffer_text(text, cell == BLOCK_BINARY ? row->binary : row->function);
	return buffer_string(text);
}

/* Measures the line if `out` is NULL. */
static void write_block_line(struct block_writer *writer, struct buffer *out, const struct block_row *row,
			     const struct block_run *run)
{
	for (size_t cell = 0, column = 0; cell < BLOCK_CELLS; cell++) {
		if (cell == BLOCK_COUNTERS && !writer->table->counted->counters.count)
			continue;
		if (out)
			grid_write_cell(&writer->grid, out, column, block_cell(writer, row, run, cell),
					run			? COLOUR_FAINT
					: cell == BLOCK_PERCENT ? colour_of_percent(row->percent)
								: COLOUR_NONE);
		else if (cell >= BLOCK_COUNTERS)
			grid_fit(&writer->grid, column, block_cell(writer, row, run, cell));
		column++;
	}
}

/* With -t there is a line for each block and no more, as scripts expect. */
static void write_block_rows(struct block_writer *writer, struct buffer *out)
{
	vec_for_each (row, &writer->table->rows) {
		write_block_line(writer, out, row, NULL);
		for (size_t i = 0; row->run_count > 1 && !writer->grid.style.separator && i < row->run_count;
		     i++)
			write_block_line(writer, out, row, &row->runs[i]);
	}
}

void render_blocks(struct output *output, const struct blocks *blocks, const struct grid_style *style)
{
	static const char *const titles[BLOCK_CELLS] = {
		"Sampled Cycles%", "Sampled Cycles",	    "Avg Cycles%",   "Avg Cycles",
		"Branch Counter",  "[Program Block Range]", "Shared Object", "Symbol",
	};
	struct buffer *out = &output->text;

	write_lost(out, blocks->keys.profile, style);
	vec_for_each (table, &blocks->tables) {
		struct block_writer writer = { blocks, table, { .style = *style }, { 0 } };

		if (!style->is_quiet) {
			write_totals(out, table->event->name, false,
				     (struct tally){ table->counted->branches, table->counted->branches });
			buffer_printf(out, "# Cycles: %" PRIu64 "\n#\n", table->cycles);
			render_counter_legend(out, blocks->keys.profile);
		}
		for (enum block_cell cell = 0; cell < BLOCK_CELLS; cell++)
			if (cell != BLOCK_COUNTERS || table->counted->counters.count)
				grid_add_column(&writer.grid, titles[cell], cell < BLOCK_COUNTERS, 0);
		write_block_rows(&writer, NULL);
		grid_write_heading(&writer.grid, out);
		write_block_rows(&writer, out);
		buffer_text(out, "\n\n");
		grid_deinit(&writer.grid);
		buffer_deinit(&writer.text);
	}
}
