#include "render/text/listing.h"

#include <inttypes.h>

#include "base/text.h"
#include "code/symbol_names.h"
#include "render/escape.h"
#include "render/text/colour.h"
#include "view/listing/notes.h"

enum {
	COST_WIDTH = 8,
	PERIOD_WIDTH = 14,
	PATHS_WIDTH = 35,
	NOTE_COLUMN = 36, /* from the mnemonic */
	WIDEST_PLACE = 26, /* a longer one pushes its own row's text out, not everyone's */
	DEEPEST_BARS = 6,
	DEEPEST_INDENT = 12,
	RULE_WIDTH = 100,
};

struct listing_writer {
	struct buffer *out;
	const struct listing_costs *costs;
	const struct listing *listing;
	const struct listing_style *style;
	int cost_width, gutter_width, bytes_width, bars_width;
	struct buffer text;
	struct buffer no_costs[2]; /* what most rows begin with, by whether they are sums */
};

static void write_coloured(struct listing_writer *writer, enum colour colour)
{
	colour_begin(writer->out, writer->style->uses_colour, colour);
	escape_sized(writer->out, writer->text.data, writer->text.size);
	colour_end(writer->out, writer->style->uses_colour, colour);
}

static void write_cost(struct listing_writer *writer, struct tally tally, uint32_t column, bool is_sum)
{
	const struct listing_style *style = writer->style;
	double percent = tally.samples ? costs_percent(writer->costs, tally, column, style->percent) : 0;
	struct buffer *text = &writer->text;

	text->size = 0;
	if (tally.samples || !(is_sum || style->has_labels)) {
		buffer_repeat(text, '(', is_sum);
		if (style->shows_samples || style->shows_period)
			buffer_decimal(text, style->shows_samples ? tally.samples : tally.period, 0);
		else
			buffer_hundredths(text, percent, 0);
		buffer_repeat(text, ')', is_sum);
	}
	/* A closing bracket hangs out to the right, so that the digits line up. */
	buffer_repeat(text, ' ', !is_sum);
	buffer_repeat(writer->out, ' ', writer->cost_width + 1 - (ptrdiff_t)text->size);
	write_coloured(writer, colour_of_percent(percent));
}

static void write_paths(struct listing_writer *writer, const struct listing_row *row)
{
	struct line_paths paths =
		row->kind == ROW_LINE ? line_paths_of(writer->costs, row->index) : (struct line_paths){ 0 };
	struct buffer *out = writer->out;
	size_t start = out->size;

	if (paths.executed)
		buffer_decimal(out, paths.executed, 9);
	buffer_repeat(out, ' ', (ptrdiff_t)(start + 9 - out->size));
	if (paths.ipc > 0)
		buffer_hundredths(out, paths.ipc, 6);
	buffer_repeat(out, ' ', (ptrdiff_t)(start + 15 - out->size));
	if (paths.cycles > 0)
		buffer_printf(out, " %7.2f(%u/%u)", paths.cycles, paths.min_cycles, paths.max_cycles);
	buffer_repeat(out, ' ', (ptrdiff_t)(start + PATHS_WIDTH - out->size));
}

static void write_columns(struct listing_writer *writer, const struct listing_row *row, bool is_sum)
{
	for (uint32_t column = 0; column < writer->costs->events.count; column++)
		write_cost(writer, row->tallies ? row->tallies[column] : (struct tally){ 0 }, column, is_sum);
	if (writer->costs->paths && !writer->style->by_source)
		write_paths(writer, row);
	buffer_text(writer->out, writer->style->has_labels ? " " : ": ");
}

static inline void write_costs(struct listing_writer *writer, const struct listing_row *row, bool is_sum)
{
	struct buffer *known = &writer->no_costs[is_sum];
	bool has_costs = writer->costs->paths;
	size_t start = writer->out->size;

	for (uint32_t column = 0; row->tallies && column < writer->costs->events.count; column++)
		has_costs |= row->tallies[column].samples > 0;
	if (!has_costs && known->size) {
		buffer_add(writer->out, known->data, known->size);
		return;
	}
	write_columns(writer, row, is_sum);
	if (!has_costs)
		buffer_add(known, writer->out->data + start, writer->out->size - start);
}

static void write_bars(struct listing_writer *writer, uint32_t loop, const char *last)
{
	if (!writer->bars_width)
		return;
	int depth =
		loop == NO_INDEX ? 0 : MIN((int)writer->listing->graph.loops[loop].depth, writer->bars_width);

	for (int i = 0; i < depth; i++)
		buffer_text(writer->out, i + 1 < depth ? "│" : last);
	buffer_repeat(writer->out, ' ', writer->bars_width - depth);
}

/* What stands between the gutter and the text of a row that is no instruction. */
static void write_lead(struct listing_writer *writer, uint32_t loop, const char *last_bar)
{
	buffer_repeat(writer->out, ' ', writer->bytes_width);
	write_bars(writer, loop, last_bar);
	if (writer->style->has_labels && !writer->style->by_source)
		buffer_text(writer->out, "  ");
}

static void end_row(struct buffer *out)
{
	while (out->data[out->size - 1] == ' ')
		out->size--;
	buffer_char(out, '\n');
}

static int place_width(const struct listing_source *source)
{
	return (int)source->label_length + 1 + digit_count(source->place.line, 10);
}

static void write_place(struct listing_writer *writer, const struct listing_source *source)
{
	struct buffer *out = writer->out;

	buffer_repeat(out, ' ', writer->gutter_width - place_width(source));
	colour_begin(out, writer->style->uses_colour, COLOUR_SOURCE);
	size_t start = out->size;
	note_source_place(out, source);
	escape_since(out, start);
	colour_end(out, writer->style->uses_colour, COLOUR_SOURCE);
	buffer_text(out, "  ");
}

static void write_source(struct listing_writer *writer, const struct listing_row *row)
{
	const struct listing_source *source = row->source;
	struct span text = source->text;
	bool keeps_indent = writer->style->by_source && !source->caller;

	write_place(writer, source);
	write_lead(writer, row->index == NO_INDEX ? NO_INDEX : writer->listing->lines[row->index].loop, "│");
	buffer_repeat(writer->out, ' ',
		      2 * (ptrdiff_t)MIN(source->depth, DEEPEST_INDENT) +
			      (writer->style->by_source && source->caller ? 8 : 0));
	colour_begin(writer->out, writer->style->uses_colour, source->caller ? COLOUR_FAINT : COLOUR_SOURCE);
	if (source->inlined) {
		buffer_char(writer->out, '[');
		escape_text(writer->out, name_shortened(source->inlined, &writer->text));
		buffer_text(writer->out, "] ");
	}
	while (!keeps_indent && text.size && (*text.data == ' ' || *text.data == '\t'))
		text = (struct span){ text.data + 1, text.size - 1 };
	escape_source(writer->out, text);
	colour_end(writer->out, writer->style->uses_colour, COLOUR_SOURCE);
}

static const char *arrow_of(const struct listing_line *line, uint32_t index)
{
	if (line->target != NO_INDEX)
		return line->target > index ? "↓ " : "↑ ";
	return line->insn->flow == FLOW_RETURN					? "← "
	       : line->insn->flow == FLOW_CALL || line->insn->flow == FLOW_JUMP ? "→ "
										: "  ";
}

static void write_notes(struct listing_writer *writer, const struct listing_row *row, size_t columns_so_far)
{
	const struct listing_source *source = writer->listing->lines[row->index].source;
	struct buffer *text = &writer->text;

	text->size = 0;
	buffer_text(text, "# ");
	note_line(text, writer->costs, row->index, NOTE_ALL);
	if (text->size == strlen("# "))
		text->size = 0;
	if (writer->style->shows_places && source && costs_heat(writer->costs, row->tallies) > WARM_PERCENT) {
		buffer_text(text, text->size ? " // " : "// ");
		note_source_place(text, source);
	}
	if (!text->size)
		return;
	buffer_repeat(writer->out, ' ', MAX(2, NOTE_COLUMN - (ptrdiff_t)columns_so_far));
	write_coloured(writer, COLOUR_NOTE);
}

static void write_address(struct listing_writer *writer, uint32_t index)
{
	const struct listing_line *line = &writer->listing->lines[index];
	struct buffer *out = writer->out, *label = &writer->text;

	if (!writer->style->has_labels) {
		buffer_hex(out, line->insn->address, writer->gutter_width - 1);
		buffer_text(out, ":  ");
	} else if (line->jumps_here) {
		label->size = 0;
		listing_label(label, writer->listing, index);
		buffer_printf(out, "%*s:  ", writer->gutter_width - 1, buffer_string(label));
	} else {
		buffer_repeat(out, ' ', writer->gutter_width + 2);
	}
}

static void write_line(struct listing_writer *writer, const struct listing_row *row)
{
	const struct listing_line *line = &writer->listing->lines[row->index];

	write_address(writer, row->index);
	for (unsigned i = 0; writer->bytes_width && i < line->insn->length; i++) {
		buffer_hex_zeros(writer->out, line->bytes[i], 2);
		buffer_repeat(writer->out, ' ',
			      i + 1 < line->insn->length ? 1 : writer->bytes_width - 3 * (ptrdiff_t)i - 2);
	}
	write_bars(writer, line->loop, "│");
	if (writer->style->has_labels)
		buffer_text(writer->out, arrow_of(line, row->index));
	size_t start = writer->out->size;
	note_instruction(writer->out, writer->listing, row->index, writer->style->has_labels);
	write_notes(writer, row, escape_since(writer->out, start));
}

static void write_explanation(struct listing_writer *writer, const struct listing_line *line)
{
	for (const char *step = line->explanation, *end; step && (end = strchr(step, '\n')); step = end + 1) {
		write_costs(writer, &(struct listing_row){ .kind = ROW_FOLD }, true);
		buffer_repeat(writer->out, ' ', writer->gutter_width + 2);
		write_lead(writer, line->loop, "│");
		writer->text.size = 0;
		buffer_printf(&writer->text, "    # %.*s", (int)(end - step), step);
		write_coloured(writer, COLOUR_FAINT);
		end_row(writer->out);
	}
}

static void write_marker(struct listing_writer *writer, const struct listing_row *row)
{
	struct buffer *text = &writer->text;

	buffer_repeat(writer->out, ' ', writer->gutter_width + 2);
	write_lead(writer, row->kind == ROW_FOLD ? NO_INDEX : row->index, row->kind == ROW_LOOP ? "┌" : "└");
	text->size = 0;
	if (row->kind == ROW_FOLD) {
		buffer_printf(text, "... %u instruction%s", row->count, row->count == 1 ? "" : "s");
	} else {
		buffer_text(text, writer->style->has_labels ? "" : "-- ");
		note_loop(text, writer->costs, row->index, row->kind == ROW_LOOP_END);
	}
	write_coloured(writer, row->kind == ROW_LOOP ? COLOUR_BOLD : COLOUR_FAINT);
}

static void write_row(struct listing_writer *writer, const struct listing_row *row)
{
	write_costs(writer, row,
		    writer->style->by_source ? row->source->caller || !costs_heat(writer->costs, row->tallies)
					     : row->kind != ROW_LINE);
	if (row->kind == ROW_LINE) {
		write_line(writer, row);
	} else if (row->kind == ROW_SOURCE) {
		write_source(writer, row);
	} else if (row->kind == ROW_PART) {
		writer->text.size = 0;
		buffer_printf(&writer->text,
			      "%#" PRIx64 " <%s>:", writer->listing->function.parts[row->index].symbol->start,
			      writer->listing->part_names[row->index]);
		write_coloured(writer, COLOUR_BOLD);
	} else {
		write_marker(writer, row);
	}
	end_row(writer->out);
	if (row->kind == ROW_LINE)
		write_explanation(writer, &writer->listing->lines[row->index]);
}

static void measure(struct listing_writer *writer, struct listing_rows rows)
{
	const struct listing *listing = writer->listing;
	const struct listing_style *style = writer->style;

	writer->cost_width = style->shows_period ? PERIOD_WIDTH : COST_WIDTH;
	for (uint32_t i = 0; i < listing->function.part_count && !style->by_source; i++) {
		const struct symbol *part = listing->function.parts[i].symbol;
		int width = style->has_labels ? digit_count(part->end - part->start, 16) +
							(i ? (int)strlen("cold1+") : 0)
					      : digit_count(part->end, 16);

		writer->gutter_width = MAX(writer->gutter_width, width + 3);
	}
	for (const struct listing_row *row = rows.items; row < rows.items + rows.count; row++) {
		if (row->kind == ROW_SOURCE) {
			int width = place_width(row->source);

			writer->gutter_width =
				MAX(writer->gutter_width,
				    listing->lister->options.full_paths ? width : MIN(width, WIDEST_PLACE));
		} else if (row->kind == ROW_LINE && style->shows_bytes) {
			writer->bytes_width =
				MAX(writer->bytes_width, 3 * listing->lines[row->index].insn->length + 1);
		} else if (row->kind == ROW_LOOP && style->has_labels) {
			writer->bars_width =
				MAX(writer->bars_width,
				    (int)MIN(listing->graph.loops[row->index].depth, DEEPEST_BARS));
		}
	}
}

static void write_column_titles(struct listing_writer *writer)
{
	const struct listing_style *style = writer->style;

	buffer_printf(writer->out, "%*s%*s", writer->cost_width,
		      style->shows_samples  ? "Samples"
		      : style->shows_period ? "Period"
					    : "Percent",
		      (writer->cost_width + 1) * ((int)writer->costs->events.count - 1) + 1, "");
	if (writer->costs->paths && !style->by_source)
		buffer_printf(writer->out, "%9s%6s%-*s", "Executed", "IPC", PATHS_WIDTH - 15,
			      "  Cycles(min/max)");
}

/* Its name, where it is from, and its share of everything. */
static void add_identity(struct listing_writer *writer)
{
	const struct listing_costs *costs = writer->costs;
	const struct listing *listing = writer->listing;
	struct buffer *text = &writer->text;

	if (costs->only_inlined)
		buffer_printf(text, "%s, as inlined in: ", costs->only_inlined);
	buffer_printf(text, "%s ", listing->name);
	if (listing->declared.file)
		buffer_printf(text, "at %s:%u ",
			      listing->lister->options.full_paths ? listing->declared.file->path
								  : path_base(listing->declared.file->path),
			      listing->declared.line);
	for (uint32_t column = 0; column < costs->events.count; column++)
		buffer_printf(text, "%s%.2f%%", column ? ", " : "has ",
			      costs_percent(costs, costs->of_function[column], column,
					    (struct percent_type){ true, writer->style->percent.by_hits }));
	buffer_printf(text, " of all %s", costs->counts_branch_ends ? "branch ends" : "samples");
	size_t before = text->size;
	buffer_text(text, " (");
	note_function_paths(text, costs);
	if (text->size == before + strlen(" ("))
		text->size = before;
	else
		buffer_char(text, ')');
}

static void write_heading(struct listing_writer *writer, struct arena *arena)
{
	const struct listing_costs *costs = writer->costs;
	const struct image *image = writer->listing->function.image;
	const char *events = events_title(costs->events.events, costs->events.count, arena);
	const char *binary = writer->listing->lister->options.full_paths || writer->style->has_labels
				     ? image->request.path
				     : image->name;
	const char *percent = percent_type_name(writer->style->percent),
		   *unit = costs->counts_branch_ends ? "branch ends" : "samples";
	struct buffer *out = writer->out, *text = &writer->text;
	struct tally total = costs->of_function[costs->samples_column];

	text->size = 0;
	if (writer->style->has_labels) {
		buffer_printf(text,
			      "Samples: %" PRIu64 " of event%s '%s', Event count (approx.): %" PRIu64
			      ", [percent: %s%s]",
			      total.samples, costs->events.count > 1 ? "s" : "", events, total.period,
			      percent, costs->counts_branch_ends ? ", of branch ends" : "");
		write_coloured(writer, COLOUR_NONE);
		buffer_char(out, '\n');
	} else {
		write_column_titles(writer);
		buffer_text(out, "|\t");
		buffer_printf(text, "Source code & Disassembly of %s for %s (%" PRIu64 " %s, percent: %s)",
			      binary, events, total.samples, unit, percent);
		write_coloured(writer, COLOUR_NONE);
		buffer_char(out, '\n');
		buffer_repeat(out, '-', RULE_WIDTH);
		buffer_char(out, '\n');
		write_costs(writer, &(struct listing_row){ .kind = ROW_PART }, true);
	}
	text->size = 0;
	add_identity(writer);
	if (writer->style->has_labels)
		buffer_printf(text, ", in %s", binary);
	write_coloured(writer, COLOUR_BOLD);
	buffer_char(out, '\n');
	if (writer->style->has_labels) {
		write_column_titles(writer);
		end_row(out);
	}
}

static void write_hot_lines(struct listing_writer *writer, struct arena *arena)
{
	struct listing_rows rows = listing_hot_lines(writer->costs, arena);
	struct buffer *out = writer->out;

	buffer_text(out, "Sorted summary for file ");
	escape_text(out, writer->listing->function.image->request.path);
	buffer_text(out, "\n----------------------------------------------\n\n");
	for (const struct listing_row *row = rows.items; row < rows.items + rows.count; row++) {
		for (uint32_t column = 0; column < writer->costs->events.count; column++)
			write_cost(writer, row->tallies[column], column, false);
		writer->text.size = 0;
		note_source_place(&writer->text, row->source);
		write_coloured(writer, COLOUR_SOURCE);
		buffer_char(out, '\n');
	}
	buffer_char(out, '\n');
}

void render_listing(struct buffer *out, const struct listing_costs *costs, struct row_options options,
		    const struct listing_style *style, struct arena *arena)
{
	struct listing_style own = *style;
	struct listing_writer writer = {
		.out = out, .costs = costs, .listing = costs->listing, .style = &own
	};

	/* Code without lines has no source to go by. */
	own.by_source &= costs->listing->source_count > 0;
	struct listing_rows rows = own.by_source ? listing_source_rows(costs, options, arena)
						 : listing_rows(costs, options, arena);
	measure(&writer, rows);
	if (style->shows_places)
		write_hot_lines(&writer, arena);
	write_heading(&writer, arena);
	for (size_t i = 0; i < rows.count; i++)
		write_row(&writer, &rows.items[i]);
	buffer_char(out, '\n');
	buffer_deinit(&writer.text);
	buffer_deinit(&writer.no_costs[false]);
	buffer_deinit(&writer.no_costs[true]);
}
