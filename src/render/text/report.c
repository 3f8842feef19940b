/* A report, and the blocks of --total-cycles. */
#include <inttypes.h>

#include "render/text/views.h"
#include "view/report/unoptimised_note.h"

enum { ROWS_A_BATCH = 2048, ROWS_AHEAD = 8, LEVEL_INDENT = 3 };

struct report_printer {
	struct report *report;
	const struct report_table *table;
	const struct grid_style *style;
	struct grid *grids; /* for each level */
};

static void print_lost(struct buffer *out, const struct profile *profile, const struct grid_style *style)
{
	if (!style->is_quiet)
		buffer_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
			      profile->recording.lost_samples);
}

/* perf rounds the samples down, as to "965K". */
static void print_totals(struct buffer *out, const char *title, uint32_t event_count, struct tally total,
			 const char *remark)
{
	const char *unit = " KMG";

	for (; total.samples > 1000 && unit[1]; unit++)
		total.samples /= 1000;
	print_line(out, "# Samples: %" PRIu64 "%c of event%s '%s'%s", total.samples, *unit,
		   plural(event_count), title, remark);
	print_line(out, "# Event count (approx.): %" PRIu64, total.period);
}

static void print_preamble(struct buffer *out, const struct report *report, const struct report_table *table,
			   bool is_for_people)
{
	const struct report_plan *plan = report->plan;
	struct buffer note = { 0 };

	print_totals(out, table->title, table->events.count, table->sum.self,
		     table->has_lent_callers ? ", show reference callgraph" : "");
	if (report->profile->recording.filters->socket)
		print_line(out, "# Processor Socket: %s", report->profile->recording.filters->socket);
	if (report_word_states(&note, report))
		print_line(out, "# %s", buffer_string(&note));
	note.size = 0;
	if (table->bursts)
		print_line(out, "# Branches: traced, in %" PRIu64 " burst%s", table->bursts,
			   plural(table->bursts));
	if (plan->by_weight)
		print_line(out, "# Total weight : %" PRIu64, table->sum.weight);
	if (report->skid_note)
		print_line(out, "# Skid: %s", report->skid_note);
	if (is_for_people && report_word_unoptimised(&note, report, table))
		print_line(out, "# " UNOPTIMISED_WORDS ": %s. " UNOPTIMISED_REMEDY ".", buffer_string(&note));
	buffer_deinit(&note);
	if (table->unowned_percent > 0)
		print_line(out, "# No own line, in the last rows: %.2f%%", table->unowned_percent);
	if (table->hidden_rows)
		print_line(out, "# Rows under %g%%, not shown: %zu", plan->percent_limit, table->hidden_rows);
	print_line(out, "#");
}

/* By the values that the key has, which are far fewer than the rows. */
static void fit_key(struct grid *grid, size_t column, const struct report_printer *printer, uint32_t key)
{
	const struct report_table *table = printer->table;

	vec_for_each (value, &table->values[key])
		grid_fit(grid, column, (*value)->text);
	if (printer->report->plan->keys.items[key]->traits & (KEY_SHOWS_SUM | KEY_SUMS_BRANCHES))
		vec_for_each (row, &table->rows)
			grid_fit(grid, column, (*row)->cells[key]);
}

/* The keys of a hierarchy stand clear of the figures of its deepest level. */
static void init_grid(struct report_printer *printer, uint32_t level)
{
	const struct report_table *table = printer->table;
	struct grid *grid = &printer->grids[level];
	size_t index = 0, gap = (size_t)LEVEL_INDENT * table->last_level;
	struct cells titles = { 0 };

	report_level_titles(&titles, printer->report, table, level);
	grid_init(grid, titles, printer->style);
	array_for_each (column, table->columns, table->column_count) {
		if (column_has_level(column->kind) && column->level != level)
			continue;
		if (column->kind == COLUMN_KEY) {
			fit_key(grid, index, printer, column->key);
			grid->columns[index].gap = gap;
			grid->columns[index].aligns_right =
				!printer->report->plan->is_hierarchy &&
				printer->report->plan->keys.items[column->key]->traits & KEY_ALIGNS_RIGHT;
			gap = 0;
		}
		index++;
	}
}

static void print_tree_heading(struct buffer *out, const struct report_printer *printer)
{
	struct cells titles = { 0 };
	struct grid grid;

	report_tree_cells(&titles, printer->report, printer->table, NULL);
	grid_init(&grid, titles, printer->style);
	grid.columns->width += (size_t)LEVEL_INDENT * printer->table->last_level;
	grid_print_heading(&grid, out);
	grid_deinit(&grid);
}

/* Under the keys, in place of the rows that the limit has left out. */
static void print_no_entry(struct buffer *out, const struct report_printer *printer, uint32_t level)
{
	const struct grid *grid = &printer->grids[level];
	size_t margin = LEVEL_INDENT * (level + printer->table->last_level) + 2;

	for (size_t i = 0; i < grid->titles.list.count && !column_has_level(printer->table->columns[i].kind);
	     i++)
		margin += grid->columns[i].width + 2;
	buffer_repeat(out, ' ', (ptrdiff_t)margin);
	buffer_printf(out, "no entry >= %.2f%%\n", printer->report->plan->percent_limit);
}

/* A call graph costs about as much as a row for each chain in it. Only the first rows have large ones. */
static uint64_t row_cost(void *context, size_t index)
{
	const struct report_printer *printer = context;

	return 1 + (index < ROWS_A_BATCH ? printer->table->rows.items[index]->occurrences.count : 0);
}

static const struct report_row *top_row(const struct report_row *row)
{
	while (row->above)
		row = row->above;
	return row;
}

static void print_rows(void *context, struct range batch, struct buffer *out, UNUSED unsigned worker)
{
	const struct report_printer *printer = context;
	struct report_row *const *rows = printer->table->rows.items;
	struct cells cells = { .is_bare = printer->style->separator };

	for (size_t i = batch.start; i < batch.end; i++) {
		/* Sorted rows lie all over memory, each with its sums and cells right after it. */
		for (size_t line = 0; line < 3 && i + ROWS_AHEAD < batch.end; line++)
			__builtin_prefetch((const char *)&rows[i + ROWS_AHEAD]->occurrences +
					   HOST_CACHE_LINE * line);
		for (size_t key = 0;
		     key < printer->report->plan->keys.count && i + ROWS_AHEAD / 2 < batch.end; key++)
			__builtin_prefetch(rows[i + ROWS_AHEAD / 2]->cells[key]);
		if (rows[i]->is_idle && !rows[i]->above && (!i || !top_row(rows[i - 1])->is_idle) &&
		    !printer->style->separator && !printer->style->is_quiet)
			buffer_text(out, "# Mostly idle, waiting for work or for other threads (--no-idle "
					 "leaves that out):\n");
		report_row_cells(cells_clear(&cells), printer->report, printer->table, rows[i]);
		buffer_repeat(out, ' ', (ptrdiff_t)LEVEL_INDENT * rows[i]->level);
		grid_print_row(&printer->grids[rows[i]->level], out, &cells);
		if (!rows[i]->below_count && !report_row_is_leaf(printer->table, rows[i]) &&
		    printer->report->plan->percent_limit > 0 && !printer->style->separator)
			print_no_entry(out, printer, rows[i]->level + 1);
		if (rows[i]->occurrences.count)
			render_call_graph(out, printer->report, printer->table, rows[i],
					  printer->style->uses_colour);
	}
	cells_deinit(&cells);
}

static void print_table(struct output *output, struct report_printer *printer)
{
	const struct report_table *table = printer->table;

	if (!printer->style->is_quiet)
		print_preamble(&output->text, printer->report, table, !printer->style->separator);
	printer->grids = xcalloc(table->last_level + 1, sizeof *printer->grids);
	for (uint32_t level = 0; level <= table->last_level; level++)
		init_grid(printer, level);
	if (printer->report->plan->is_hierarchy)
		print_tree_heading(&output->text, printer);
	else
		grid_print_heading(printer->grids, &output->text);
	batches_write(&(struct batch_source){ printer, table->rows.count, row_cost, ROWS_A_BATCH, print_rows,
					      NULL },
		      output_sink(output), printer->report->code->threads);
	buffer_text(&output->text, "\n\n");
	array_for_each (grid, printer->grids, table->last_level + 1)
		grid_deinit(grid);
	free(printer->grids);
}

void render_report(struct output *output, struct report *report, const struct grid_style *style)
{
	array_for_each (elided, report->plan->elided, style->is_quiet ? 0 : report->plan->elided_count)
		print_line(&output->text, "# %s: %s", elided->name, elided->value);
	print_lost(&output->text, report->profile, style);
	vec_for_each (table, &report->tables)
		print_table(output, &(struct report_printer){ report, table, .style = style });
}

void render_counter_legend(struct buffer *out, const struct profile *profile)
{
	if (!profile->counters.count)
		return;
	print_line(out, "# Branch counter abbr list:");
	vec_for_each (counter, &profile->counters)
		print_line(out, "# %s = %s", counter->event->name, counter->letter);
	buffer_text(out, "# '-' No event occurs\n# '.' It occurs less than once in two runs\n"
			 "# '+' Event occurrences may be lost due to branch counter saturated\n#\n");
}

void render_blocks(struct output *output, const struct blocks *blocks, const struct grid_style *style)
{
	struct buffer *out = &output->text;

	print_lost(out, blocks->keys.profile, style);
	vec_for_each (table, &blocks->tables) {
		if (!style->is_quiet) {
			print_totals(out, table->event->name, 1,
				     (struct tally){ table->counted->branches, table->counted->branches },
				     "");
			buffer_printf(out, "# Cycles: %" PRIu64 "\n#\n", table->cycles);
			render_counter_legend(out, blocks->keys.profile);
		}
		grid_print(output, block_cell_table(blocks, table), style);
		buffer_text(out, "\n\n");
	}
}
