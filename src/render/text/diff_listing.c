/* --annotate as text: the old build on the left, and between the two the marks of `diff -y`. */
#include <inttypes.h>

#include "render/escape.h"
#include "render/text/diff.h"
#include "view/listing/notes.h"

enum { SAMPLES_WIDTH = 8, LABEL_WIDTH = 9, MNEMONIC_WIDTH = 7, CODE_WIDTH = 44 };
enum { SIDE_WIDTH = SAMPLES_WIDTH + LABEL_WIDTH + 2 + CODE_WIDTH };

struct listing_diff_writer {
	struct buffer *out;
	struct buffer text;
	bool uses_colour;
};

static void add_instruction(struct buffer *text, const struct listing *listing,
			    const struct listing_line *line)
{
	buffer_printf(text, "%-*s %s", MNEMONIC_WIDTH - 1, line->text.mnemonic, line->text.operands);
	if (line->target != NO_INDEX)
		listing_label(text, listing, line->target);
	else if (insn_has_target(line->insn))
		note_reference(text, &line->reference);
	while (text->size && text->data[text->size - 1] == ' ')
		text->size--;
}

/* Returns the columns that it filled. */
static size_t write_side(struct listing_diff_writer *writer, const struct listing_costs *costs,
			 uint32_t index, size_t code_width)
{
	struct buffer *out = writer->out, *text = &writer->text;

	if (index == NO_INDEX)
		return 0;
	const struct tally *tally = costs_at(costs, costs->of_lines, index);
	enum colour colour = colour_of_percent(costs_heat(costs, tally));
	colour_begin(out, writer->uses_colour, colour);
	if (tally->samples)
		buffer_decimal(out, tally->samples, SAMPLES_WIDTH);
	else
		buffer_repeat(out, ' ', SAMPLES_WIDTH);
	colour_end(out, writer->uses_colour, colour);
	text->size = 0;
	listing_label(text, costs->listing, index);
	buffer_printf(out, "%*s: ", LABEL_WIDTH, buffer_string(text));
	text->size = 0;
	add_instruction(text, costs->listing, &costs->listing->lines[index]);
	return SIDE_WIDTH - CODE_WIDTH + escape_limited(out, buffer_string(text), code_width);
}

static void write_source(struct listing_diff_writer *writer, const struct listing_source *source)
{
	struct span text = source->text;

	while (text.size && (*text.data == ' ' || *text.data == '\t'))
		text = (struct span){ text.data + 1, text.size - 1 };
	writer->text.size = 0;
	note_source_place(&writer->text, source);
	buffer_repeat(writer->out, ' ', SIDE_WIDTH + 3 + SAMPLES_WIDTH);
	colour_begin(writer->out, writer->uses_colour, COLOUR_SOURCE);
	escape_text(writer->out, buffer_string(&writer->text));
	buffer_repeat(writer->out, ' ', text.size ? 2 : 0);
	escape_source(writer->out, text);
	colour_end(writer->out, writer->uses_colour, COLOUR_SOURCE);
	buffer_char(writer->out, '\n');
}

static uint32_t lines_on_side(const struct paired_listing *paired, size_t side)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < paired->line_count; i++)
		count += paired->lines[i].lines[side] != NO_INDEX;
	return count;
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
		if (paired->costs[i].only_inlined) {
			escape_text(out, paired->costs[i].only_inlined);
			buffer_text(out, ", as inlined in: ");
		}
		escape_text(out, listing->name);
		buffer_text(out, " in ");
		escape_text(out, listing->function.image->name);
		buffer_printf(out, ", %" PRIu32 " instructions, %" PRIu64 " samples, ",
			      lines_on_side(paired, i), paired->totals[i].samples);
		render_cost(out, paired->events[i], (double)paired->totals[i].period);
		buffer_char(out, '\n');
	}
	buffer_text(out, "# Change: ");
	render_change(out, &paired->change);
	buffer_printf(out, "\n#\n#%*s%-*s%*s  New\n", SAMPLES_WIDTH - 1, "Samples",
		      SIDE_WIDTH - SAMPLES_WIDTH + 3, "  Old", SAMPLES_WIDTH, "Samples");
}

static void write_lines(struct listing_diff_writer *writer, const struct paired_listing *paired)
{
	static const char *const marks[] = {
		[LINE_SAME] = "   ", [LINE_CHANGED] = " | ", [LINE_REMOVED] = " <", [LINE_ADDED] = " > "
	};
	const struct listing_source *shown = NULL;

	for (const struct paired_line *line = paired->lines; line < paired->lines + paired->line_count;
	     line++) {
		const struct listing_source *source =
			line->lines[NEW] == NO_INDEX
				? NULL
				: paired->costs[NEW].listing->lines[line->lines[NEW]].source;

		if (source && source != shown)
			write_source(writer, shown = source);
		size_t filled = write_side(writer, &paired->costs[OLD], line->lines[OLD], CODE_WIDTH);
		buffer_repeat(writer->out, ' ', SIDE_WIDTH - (ptrdiff_t)filled);
		buffer_text(writer->out, marks[line->fate]);
		write_side(writer, &paired->costs[NEW], line->lines[NEW], SIZE_MAX);
		buffer_char(writer->out, '\n');
	}
}

void render_listing_diff(struct output *output, const struct listing_diff *diff)
{
	struct listing_diff_writer writer = { .out = &output->text, .uses_colour = output->uses_colour };

	for (size_t i = 0; i < diff->functions.count && output_trickle(output); i++) {
		const struct paired_listing *paired = &diff->functions.items[i];

		buffer_repeat(writer.out, '\n', i > 0);
		if (!i || paired->events != paired[-1].events)
			render_diff_heading(writer.out, diff->comparison, paired->events[0]);
		write_heading(writer.out, paired);
		write_lines(&writer, paired);
	}
	buffer_deinit(&writer.text);
}
