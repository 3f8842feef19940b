#include "view/listing/cells.h"

#include <inttypes.h>

#include "base/text.h"
#include "code/symbol_names.h"

enum { COST_WIDTH = 9, PERIOD_WIDTH = 15, INSTRUCTION_WIDTH = 34, DEEPEST_INDENT = 12, INLINED_INDENT = 8 };

static struct buffer *add_bold(struct cells *cells, enum cell_kind kind)
{
	return cell_add(cells, kind, STYLE_BOLD);
}

bool line_shows_address(const struct listing_line *line, const struct listing_style *style)
{
	return !style_uses_offsets(style) || line->jumps_here || style->labels == LABELS_ON_ALL ||
	       (style->labels == LABELS_ON_CALLS && line->insn->flow == FLOW_CALL);
}

void listing_title_cells(struct cells *cells, const struct listing_costs *costs,
			 const struct listing_style *style)
{
	const struct listing *listing = costs->listing;
	const struct source_file *file = listing->declared.file;
	struct function_paths paths = function_paths_of(costs);

	if (costs->only_inlined) {
		buffer_text(add_bold(cells, CELL_NAME), costs->only_inlined);
		buffer_text(add_bold(cells, CELL_TEXT), ", as inlined in: ");
	}
	buffer_text(add_bold(cells, CELL_NAME), listing->name);
	struct buffer *text = add_bold(cells, CELL_TEXT);
	if (file)
		buffer_printf(text, " at %s:%u",
			      listing->lister->options.full_paths ? file->path : path_base(file->path),
			      listing->declared.line);
	for (uint32_t column = 0; column < costs->events.count; column++) {
		buffer_text(text, column ? ", " : " has ");
		word_percent(text, costs_percent(costs, costs->of_function[column], column,
						 (struct percent_type){ true, style->percent.by_hits }));
	}
	buffer_text(text, costs->counts_branch_ends ? " of all branch ends" : " of all samples");
	if (costs_are_traced(costs)) {
		buffer_text(text, paths.coverage == 0 ? " (no traced burst reached it" : " (branches traced");
		if (paths.coverage > 0)
			buffer_printf(text, ", Coverage: %.1f%%", paths.coverage);
		buffer_char(text, ')');
		return;
	}
	if (!isnan(paths.ipc))
		buffer_printf(text, " (Average IPC: %.2f, IPC ", paths.ipc);
	if (paths.coverage > 0)
		buffer_printf(text, "%sCoverage: %.1f%%", isnan(paths.ipc) ? " (" : "", paths.coverage);
	buffer_repeat(text, ')', !isnan(paths.ipc) || paths.coverage > 0);
}

/* Each ends in a space or a closing bracket, so that the digits line up. */
void listing_cost_cells(struct cells *cells, const struct listing_costs *costs, const struct tally *tallies,
			bool is_sum, const struct listing_style *style)
{
	const char *title = style->shows_samples ? "Samples " : style->shows_period ? "Period " : "Percent ";

	for (uint32_t column = 0; column < costs->events.count; column++) {
		struct tally tally = tallies ? tallies[column] : (struct tally){ 0 };
		double percent = tally.samples ? costs_percent(costs, tally, column, style->percent) : 0;
		struct buffer *text =
			cell_add(cells, CELL_SHARE, style_of_percent(percent), column ? "" : title,
				 style->shows_period ? PERIOD_WIDTH : COST_WIDTH, .percent = percent);

		if (!tally.samples && (is_sum || style->has_labels))
			continue;
		buffer_repeat(text, '(', is_sum);
		if (style->shows_samples || style->shows_period)
			buffer_decimal(text, style->shows_samples ? tally.samples : tally.period, 0);
		else
			buffer_hundredths(text, percent, 0);
		buffer_char(text, is_sum ? ')' : ' ');
	}
}

static void add_branch_cells(struct cells *cells, struct line_paths paths, bool is_traced,
			     const struct listing_style *style)
{
	struct buffer *text =
		style->is_narrow && !is_traced ? NULL : cell_add(cells, CELL_NUMBER, .title = "Executed", 9);

	if (text && paths.executed)
		buffer_decimal(text, paths.executed, 0);
	if (is_traced)
		return;
	text = cell_add(cells, CELL_NUMBER, .title = "IPC", 6);
	if (paths.ipc > 0)
		buffer_hundredths(text, paths.ipc, 0);
	text = style->hides_extremes ? cell_add(cells, CELL_NUMBER, .title = "Cycles", 7, 1)
				     : cell_add(cells, CELL_TEXT, .title = " Cycles(min/max)", 19, 1);
	if (paths.cycles > 0)
		buffer_hundredths(text, paths.cycles, 7);
	if (paths.cycles > 0 && !style->hides_extremes)
		buffer_printf(text, "(%u/%u)", paths.min_cycles, paths.max_cycles);
}

void listing_figure_cells(struct cells *cells, const struct listing_costs *costs,
			  const struct listing_row *row, const struct listing_style *style)
{
	bool is_own_line = style->by_source && row->source && !row->source->caller &&
			   costs_heat(costs, row->tallies) > 0;

	listing_cost_cells(cells, costs, row->tallies, row->kind != ROW_LINE && !is_own_line, style);
	if (costs->paths && !style->by_source)
		add_branch_cells(cells,
				 row->kind == ROW_LINE ? line_paths_of(costs, row->index)
						       : (struct line_paths){ 0 },
				 costs_are_traced(costs), style);
}

bool listing_row_has_figures(const struct listing_costs *costs, const struct listing_row *row)
{
	for (uint32_t column = 0; row->tallies && column < costs->events.count; column++)
		if (row->tallies[column].samples)
			return true;
	return costs->paths && row->kind == ROW_LINE;
}

static void add_instruction_cells(struct cells *cells, const struct listing_costs *costs,
				  const struct listing_row *row, const struct listing_style *style)
{
	const struct listing_source *source = costs->listing->lines[row->index].source;

	note_instruction(cell_add(cells, CELL_TEXT), costs->listing, row->index, style_uses_offsets(style));
	struct buffer *text = cell_add(cells, CELL_TEXT, STYLE_NOTE, .gap = 2);
	size_t start = text->size;
	buffer_text(text, "# ");
	note_line(text, costs, row->index,
		  style->hides_types ? TYPE_NOTE_NONE
		  : style->is_narrow ? TYPE_NOTE_SHORT
				     : TYPE_NOTE_LABELLED);
	if (text->size == start + strlen("# "))
		text->size = start;
	if (style->shows_places && source &&
	    (style->places_all_lines || costs_heat(costs, row->tallies) > WARM_PERCENT)) {
		buffer_text(text, text->size > start ? " // " : "// ");
		note_source_place(text, source);
	}
	if (text->size == start)
		cells_drop_last(cells);
	else if (!style->is_narrow)
		vec_last(&cells->list)[-1].width = INSTRUCTION_WIDTH;
}

static void add_source_cells(struct cells *cells, const struct listing_source *source, bool by_source)
{
	enum style style = source->caller ? STYLE_FAINT : STYLE_SOURCE;
	int indent = 2 * (int)MIN(source->depth, DEEPEST_INDENT) +
		     (by_source && source->caller ? INLINED_INDENT : 0);
	struct span line = by_source && !source->caller ? source->text : without_indent(source->text);

	if (source->inlined) {
		const char *name = name_shortened(source->inlined, &cells->scratch);
		struct buffer *text = cell_add(cells, CELL_TEXT, style, .gap = indent);

		buffer_char(text, '[');
		buffer_text(text, name);
		buffer_text(text, "] ");
	}
	buffer_add(cell_add(cells, CELL_SOURCE, style, .gap = source->inlined ? 0 : indent), line.data,
		   line.size);
}

void listing_word_cells(struct cells *cells, const struct listing_costs *costs, const struct listing_row *row,
			const struct listing_style *style)
{
	const struct listing *listing = costs->listing;

	if (row->kind == ROW_LINE) {
		add_instruction_cells(cells, costs, row, style);
	} else if (row->kind == ROW_SOURCE) {
		add_source_cells(cells, row->source, style->by_source);
	} else if (row->kind == ROW_PART) {
		buffer_printf(add_bold(cells, CELL_TEXT),
			      "%#" PRIx64 " <%s>:", listing->function.parts[row->index].symbol->start,
			      listing->part_names[row->index]);
	} else if (row->kind == ROW_FOLD) {
		buffer_printf(cell_add(cells, CELL_TEXT, STYLE_FAINT), "... %u instruction%s", row->count,
			      plural(row->count));
	} else {
		struct buffer *text =
			cell_add(cells, CELL_TEXT, row->kind == ROW_LOOP ? STYLE_BOLD : STYLE_FAINT);

		buffer_text(text, style->has_labels ? "" : "-- ");
		note_loop(text, costs, row->index, row->kind == ROW_LOOP_END);
	}
}

void listing_fold_origin_cells(struct cells *cells, const struct listing *listing,
			       const struct listing_row *fold)
{
	const struct listing_source *inside = listing->lines[fold->index].source;

	assert(fold->kind == ROW_FOLD);
	for (uint32_t i = fold->index; i < fold->index + fold->count; i++)
		while (inside && inside->caller &&
		       (listing->lines[i].source == inside->caller ||
			!line_comes_from(&listing->lines[i], inside->caller)))
			inside = inside->caller;
	if (!inside || !inside->caller)
		return;
	struct buffer *text = cell_add(cells, CELL_TEXT, STYLE_FAINT, .gap = 1);
	buffer_printf(text, "[%s] inlined at ", name_shortened(inside->inlined, &cells->scratch));
	note_source_place(text, inside->caller);
}

struct listing_widths listing_widths_of(const struct listing *listing, struct listing_rows rows,
					const struct listing_style *style)
{
	struct listing_widths widths = { 0 };

	for (uint32_t i = 0; i < listing->function.part_count; i++) {
		const struct symbol *part = listing->function.parts[i].symbol;
		int width = style_uses_offsets(style) ? digit_count(part->end - part->start, 16) +
								(i ? (int)strlen("cold1+") : 0)
						      : digit_count(part->end, 16);

		widths.address = MAX(widths.address, width);
	}
	array_for_each (row, rows.items, rows.count) {
		if (row->kind == ROW_SOURCE)
			widths.place = MAX(widths.place, source_place_width(row->source));
		else if (row->kind == ROW_LINE && style->shows_bytes)
			widths.bytes = MAX(widths.bytes, 3 * listing->lines[row->index].insn->length + 1);
		else if (row->kind == ROW_LOOP)
			widths.loops = MAX(widths.loops, listing_row_depth(listing, row));
	}
	return widths;
}

int listing_row_depth(const struct listing *listing, const struct listing_row *row)
{
	if (row->kind == ROW_PART || row->kind == ROW_FOLD || row->index == NO_INDEX)
		return 0;
	uint32_t loop = row->kind == ROW_LOOP || row->kind == ROW_LOOP_END ? row->index
									   : listing->lines[row->index].loop;
	return loop == NO_INDEX ? 0 : (int)listing->graph.loops[loop].depth;
}

enum line_arrow line_arrow_of(const struct listing *listing, uint32_t index)
{
	const struct listing_line *line = &listing->lines[index];

	if (line->target != NO_INDEX)
		return line->target > index ? ARROW_DOWN : ARROW_UP;
	if (line->insn->flow == FLOW_CALL || line->insn->flow == FLOW_JUMP)
		return ARROW_OUT;
	return line->insn->flow == FLOW_RETURN ? ARROW_BACK : ARROW_NONE;
}
