/* -c cycles and --stream as text. */
#include <inttypes.h>
#include <math.h>

#include "render/escape.h"
#include "render/text/diff.h"

enum { STREAM_WIDTH = 35, STREAM_RULE = 27 };

/* Puts a row's cells in the grid one after another; without `out`, it only makes room for them. */
struct cell_writer {
	struct grid *grid;
	struct buffer *out;
	struct buffer text;
	size_t column;
};

static void end_cell(struct cell_writer *writer)
{
	if (writer->out)
		grid_write_cell(writer->grid, writer->out, writer->column, buffer_string(&writer->text),
				COLOUR_NONE);
	else
		grid_fit(writer->grid, writer->column, buffer_string(&writer->text));
	writer->column = (writer->column + 1) % writer->grid->columns.count;
	writer->text.size = 0;
}

static void write_text(struct cell_writer *writer, const char *text)
{
	buffer_text(&writer->text, text);
	end_cell(writer);
}

static void write_average(struct cell_writer *writer, const struct block_row *block)
{
	if (block)
		buffer_decimal(&writer->text, block->average, 0);
	end_cell(writer);
}

/* perf pairs the first eight values as they came; these are paired by rank. */
static void add_spread(struct buffer *out, const struct cycles_entry *old, const struct cycles_entry *new)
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

static void write_block(struct cell_writer *writer, const struct cycles_diff *diff,
			const struct cycles_row *row)
{
	const struct cycles_entry *old = row->entries;

	buffer_printf(&writer->text, "%.2f%%", row->baseline_percent);
	end_cell(writer);
	write_text(writer, old->block ? old->block->range : "");
	write_average(writer, old->block);
	for (const struct cycles_entry *later = old + 1; later < old + diff->comparison->side_count;
	     later++) {
		write_text(writer, later->block ? later->block->range : "");
		write_average(writer, later->block);
		if (old->block && later->block)
			buffer_printf(&writer->text, "%" PRId64, later->difference);
		write_text(writer, !old->block == !later->block ? "" : old->block ? "gone" : "new");
		if (!diff->has_spread)
			continue;
		if (old->block && later->block)
			add_spread(&writer->text, old, later);
		end_cell(writer);
	}
	write_text(writer, row->block->binary);
	write_text(writer, row->block->function);
}

static void add_cycles_columns(struct grid *grid, const struct cycles_diff *diff, struct arena *arena)
{
	static const struct {
		const char *title;
		bool is_right_aligned;
	} columns[] = { { "New Block Range", false },
			{ "New Cycles", true },
			{ "Cycles Diff", true },
			{ "stddev/Hist", false } };

	grid_add_column(grid, "Baseline", true, 0);
	grid_add_column(grid, "[Program Block Range]", false, 0);
	grid_add_column(grid, "Old Cycles", true, 0);
	for (uint32_t side = 1; side < diff->comparison->side_count; side++)
		for (size_t i = 0; i < ARRAY_SIZE(columns) - !diff->has_spread; i++)
			grid_add_column(grid,
					diff->comparison->side_count > 2
						? arena_printf(arena, "%s/%u", columns[i].title, side)
						: columns[i].title,
					columns[i].is_right_aligned, 0);
	grid_add_column(grid, "Shared Object", false, 0);
	grid_add_column(grid, "Symbol", false, 0);
}

void render_cycles_diff(struct output *output, const struct cycles_diff *diff, const struct grid_style *style)
{
	vec_for_each (table, &diff->tables) {
		struct grid grid = { .style = *style };
		struct cell_writer writer = { .grid = &grid };
		struct arena arena = { 0 };

		if (!style->is_quiet)
			render_diff_heading(&output->text, diff->comparison, table->events[0]);
		add_cycles_columns(&grid, diff, &arena);
		vec_for_each (row, &table->rows)
			write_block(&writer, diff, row);
		grid_write_heading(&grid, &output->text);
		writer.out = &output->text;
		for (size_t i = 0; i < table->rows.count && output_trickle(output); i++)
			write_block(&writer, diff, &table->rows.items[i]);
		buffer_deinit(&writer.text);
		grid_deinit(&grid);
		arena_deinit(&arena);
	}
}

/* The rows of a stream: its figures, a rule, and then its frames. */
enum { FIGURES_ROW, RULE_ROW, FIRST_FRAME_ROW };

static void add_stream_cell(struct buffer *text, const struct hot_stream *stream, uint32_t row)
{
	if (row == FIGURES_ROW)
		buffer_printf(text, "cycles: %" PRIu64 ", hits: %.2f%%", stream->cycles, stream->percent);
	else if (row == RULE_ROW)
		buffer_repeat(text, '-', STREAM_RULE);
	else if (row - FIRST_FRAME_ROW < stream->depth)
		buffer_printf(text, "%s %s", stream->frames[row - FIRST_FRAME_ROW].function,
			      stream->frames[row - FIRST_FRAME_ROW].line);
}

static void write_streams(struct buffer *out, const struct hot_stream *streams, size_t count)
{
	struct buffer text = { 0 };

	for (uint32_t row = 0; row < FIRST_FRAME_ROW + streams->depth; row++) {
		for (size_t i = 0; i < count; i++) {
			text.size = 0;
			add_stream_cell(&text, &streams[i], row);
			buffer_repeat(out, ' ',
				      STREAM_WIDTH - (ptrdiff_t)escaped_width(buffer_string(&text)));
			escape_text(out, buffer_string(&text));
			buffer_char(out, i + 1 < count ? '\t' : '\n');
		}
	}
	buffer_deinit(&text);
}

static void write_section(struct buffer *out, const struct stream_table *table, const char *title,
			  bool in_old, bool in_new)
{
	unsigned number = 0;

	buffer_printf(out, "[ %s ]\n", title);
	vec_for_each (pair, &table->pairs) {
		const struct hot_stream *first = &pair->sides[!in_old];

		if (!pair->sides[OLD].tally.samples == in_old || !pair->sides[NEW].tally.samples == in_new)
			continue;
		buffer_printf(out, "\nhot chain %s%u:\n", in_old && in_new ? "pair " : "", ++number);
		write_streams(out, first, in_old + in_new);
		buffer_text(out, "  sampled at ");
		escape_text(out, first->sampled.line);
		buffer_char(out, '\n');
	}
	buffer_char(out, '\n');
}

void render_stream_diff(struct output *output, const struct stream_diff *diff)
{
	vec_for_each (table, &diff->tables) {
		render_diff_heading(&output->text, diff->comparison, table->events[0]);
		write_section(&output->text, table, "Matched hot streams", true, true);
		write_section(&output->text, table, "Hot streams in old perf data only", true, false);
		write_section(&output->text, table, "Hot streams in new perf data only", false, true);
	}
}
