/* --annotate as text: the old build on the left, and between the two the marks of `diff -y`. */
#include <inttypes.h>

#include "render/escape.h"
#include "render/text/views.h"

enum { SAMPLES_WIDTH = 8, LABEL_WIDTH = 9, CODE_WIDTH = 44 };
enum { SIDE_WIDTH = SAMPLES_WIDTH + LABEL_WIDTH + 2 + CODE_WIDTH };

/* Returns the columns that it filled. */
static size_t write_side(struct output *output, struct cells *cells, const struct listing_costs *costs,
			 uint32_t index, size_t code_width)
{
	if (index == NO_INDEX)
		return 0;
	const struct tally *tally = costs_at(costs, costs->of_lines, index);
	struct buffer *text = cell_add(cells, CELL_NUMBER, style_of_percent(costs_heat(costs, tally)));
	buffer_printf(text, "%*.0" PRIu64, SAMPLES_WIDTH, tally->samples);
	text = cell_add(cells, CELL_NUMBER, .width = LABEL_WIDTH + 2);
	listing_label(text, costs->listing, index);
	buffer_text(text, ": ");
	print_cells(&output->text, cells, output->uses_colour);
	cells->scratch.size = 0;
	note_instruction(&cells->scratch, costs->listing, index, true);
	buffer_trim(&cells->scratch);
	return SIDE_WIDTH - CODE_WIDTH +
	       escape_limited(&output->text, buffer_string(&cells->scratch), code_width);
}

static void write_source(struct output *output, struct cells *cells, const struct listing_source *source)
{
	struct span line = without_indent(source->text);
	struct buffer *place =
		cell_add(cells, CELL_TEXT, STYLE_SOURCE, .gap = SIDE_WIDTH + 3 + SAMPLES_WIDTH);

	note_source_place(place, source);
	buffer_repeat(place, ' ', line.size ? 2 : 0);
	buffer_add(cell_add(cells, CELL_SOURCE, STYLE_SOURCE), line.data, line.size);
	print_cell_line(&output->text, cells, output->uses_colour);
}

static void write_heading(struct buffer *out, const struct paired_listing *paired)
{
	for (size_t i = 0; i < ARRAY_SIZE(paired->costs); i++) {
		const struct listing *listing = paired->costs[i].listing;

		buffer_text(out, i ? "# New: " : "# Old: ");
		if (!listing) {
			buffer_text(out, "no such function, or no code for it\n");
			continue;
		}
		size_t start = out->size;
		if (paired->costs[i].only_inlined)
			buffer_printf(out, "%s, as inlined in: ", paired->costs[i].only_inlined);
		buffer_printf(out, "%s in %s, %u instructions, %" PRIu64 " samples, ", listing->name,
			      listing->function.image->name, paired->side_counts[i],
			      paired->totals[i].samples);
		escape_since(out, start);
		word_cost(out, event_counts_time(paired->match->events[i]), (double)paired->totals[i].period);
		if (paired->match->runs[i].count > 1)
			buffer_printf(out, " in %u runs", paired->match->runs[i].count);
		buffer_char(out, '\n');
	}
	buffer_text(out, "# Change: ");
	word_change(out, &paired->change);
	buffer_printf(out, "\n#\n#%*s%-*s%*s  New\n", SAMPLES_WIDTH - 1, "Samples",
		      SIDE_WIDTH - SAMPLES_WIDTH + 3, "  Old", SAMPLES_WIDTH, "Samples");
}

static void write_lines(struct output *output, struct cells *cells, const struct paired_listing *paired)
{
	static const char *const marks[] = {
		[LINE_SAME] = "   ", [LINE_CHANGED] = " | ", [LINE_REMOVED] = " <", [LINE_ADDED] = " > "
	};
	const struct listing_source *shown = NULL;

	array_for_each (line, paired->lines, paired->line_count) {
		const struct listing_source *source =
			line->lines[NEW] == NO_INDEX
				? NULL
				: paired->costs[NEW].listing->lines[line->lines[NEW]].source;

		if (source && source != shown)
			write_source(output, cells, shown = source);
		size_t filled = write_side(output, cells, &paired->costs[OLD], line->lines[OLD], CODE_WIDTH);
		buffer_repeat(&output->text, ' ', SIDE_WIDTH - (ptrdiff_t)filled);
		buffer_text(&output->text, marks[line->fate]);
		write_side(output, cells, &paired->costs[NEW], line->lines[NEW], SIZE_MAX);
		buffer_char(&output->text, '\n');
	}
}

void render_listing_diff(struct output *output, const struct listing_diff *diff)
{
	struct cells cells = { 0 };

	for (size_t i = 0; i < diff->functions.count && output_trickle(output); i++) {
		const struct paired_listing *paired = &diff->functions.items[i];

		buffer_repeat(&output->text, '\n', i > 0);
		if (!i || paired->match != paired[-1].match) {
			struct diff_notes notes = { 0 };

			render_diff_heading(&output->text, diff->comparison, paired->match->events[0]);
			diff_note_runs(&notes, diff->comparison, paired->match);
			render_diff_notes(&output->text, &notes);
		}
		write_heading(&output->text, paired);
		write_lines(output, &cells, paired);
	}
	cells_deinit(&cells);
}
