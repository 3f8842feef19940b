/* `hotlens diff --stream`. */
#include <inttypes.h>

#include "render/escape.h"
#include "render/text/views.h"

enum { STREAM_WIDTH = 35, STREAM_RULE = 27 };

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
		print_line(out, "  sampled at %s", first->sampled.line);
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
