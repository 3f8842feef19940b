/* A report, and the blocks of --total-cycles. */
#include <inttypes.h>

#include "render/text/views.h"
#include "view/report/unoptimised_note.h"

enum { ROWS_A_BATCH = 2048, ROWS_AHEAD = 8 };

struct report_printer {
	struct report *report;
	const struct report_table *table;
	struct grid grid;
};

static void print_lost(struct buffer *out, const struct profile *profile, const struct grid_style *style)
{
	if (!style->is_quiet)
		buffer_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
			      profile->recording.lost_samples);
}

/* perf rounds the samples down, as to "965K". */
static void print_totals(struct buffer *out, const char *title, uint32_t event_count, struct tally total)
{
	const char *unit = " KMG";

	for (; total.samples > 1000 && unit[1]; unit++)
		total.samples /= 1000;
	print_line(out, "# Samples: %" PRIu64 "%c of event%s '%s'", total.samples, *unit, plural(event_count),
		   title);
	print_line(out, "# Event count (approx.): %" PRIu64, total.period);
}

static void print_preamble(struct buffer *out, const struct report *report, const struct report_table *table,
			   bool is_for_people)
{
	const struct report_plan *plan = report->plan;
	struct buffer note = { 0 };

	for (uint32_t i = 0; i < plan->elided_count; i++)
		print_line(out, "# %s: %s", plan->elided[i].name, plan->elided[i].value);
	print_totals(out, table->title, table->events.count, table->sum.self);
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

/* By the values that the keys have, which are far fewer than the rows. */
static void fit_keys(struct grid *grid, const struct report_plan *plan, const struct report_table *table)
{
	for (uint32_t i = 0; i < plan->shown.count; i++) {
		uint32_t key = plan->shown.items[i].key;

		if (plan->shown.items[i].kind != COLUMN_KEY)
			continue;
		vec_for_each (value, &table->values[key])
			grid_fit(grid, i, (*value)->text);
		for (size_t row = 0; plan->keys.items[key]->traits & KEY_SHOWS_SUM && row < table->rows.count;
		     row++)
			grid_fit(grid, i, table->rows.items[row]->cells[key]);
	}
}

/* A call graph costs about as much as a row for each chain in it. Only the first rows have large ones. */
static uint64_t row_cost(void *context, size_t index)
{
	const struct report_printer *printer = context;

	return 1 + (index < ROWS_A_BATCH ? printer->table->rows.items[index]->occurrences.count : 0);
}

static void print_rows(void *context, struct range batch, struct buffer *out, UNUSED unsigned worker)
{
	const struct report_printer *printer = context;
	struct report_row *const *rows = printer->table->rows.items;
	struct cells cells = { .is_bare = printer->grid.style.separator };

	for (size_t i = batch.start; i < batch.end; i++) {
		/* Sorted rows lie all over memory, each with its sums and cells right after it. */
		for (size_t line = 0; line < 3 && i + ROWS_AHEAD < batch.end; line++)
			__builtin_prefetch((const char *)&rows[i + ROWS_AHEAD]->occurrences +
					   HOST_CACHE_LINE * line);
		for (size_t key = 0;
		     key < printer->report->plan->keys.count && i + ROWS_AHEAD / 2 < batch.end; key++)
			__builtin_prefetch(rows[i + ROWS_AHEAD / 2]->cells[key]);
		if (rows[i]->is_idle && (!i || !rows[i - 1]->is_idle) && !printer->grid.style.separator &&
		    !printer->grid.style.is_quiet)
			buffer_text(out, "# Mostly idle, waiting for work or for other threads (--no-idle "
					 "leaves that out):\n");
		report_row_cells(cells_clear(&cells), printer->report, printer->table, rows[i]);
		grid_print_row(&printer->grid, out, &cells);
		if (rows[i]->occurrences.count)
			render_call_graph(out, printer->report, printer->table, rows[i],
					  printer->grid.style.uses_colour);
	}
	cells_deinit(&cells);
}

void render_report(struct output *output, struct report *report, const struct grid_style *style)
{
	print_lost(&output->text, report->profile, style);
	vec_for_each (table, &report->tables) {
		struct report_printer printer = { report, .table = table };
		struct cells blank = { 0 };

		if (!style->is_quiet)
			print_preamble(&output->text, report, table, !style->separator);
		report_row_cells(&blank, report, table, NULL);
		grid_init(&printer.grid, blank, style);
		fit_keys(&printer.grid, report->plan, table);
		grid_print_heading(&printer.grid, &output->text);
		batches_write(&(struct batch_source){ &printer, table->rows.count, row_cost, ROWS_A_BATCH,
						      print_rows, NULL },
			      output_sink(output), report->code->threads);
		buffer_text(&output->text, "\n\n");
		grid_deinit(&printer.grid);
	}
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
				     (struct tally){ table->counted->branches, table->counted->branches });
			buffer_printf(out, "# Cycles: %" PRIu64 "\n#\n", table->cycles);
			render_counter_legend(out, blocks->keys.profile);
		}
		grid_print(output, block_cell_table(blocks, table), style);
		buffer_text(out, "\n\n");
	}
}
