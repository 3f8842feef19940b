/* The text of a listing's rows. */
#include "base/text.h"
#include "browser/listing/state.h"
#include "render/escape.h"

#define TYPE_LABEL "data-type: "

enum {
	COST_WIDTH = 7,
	PERIOD_WIDTH = 13,
	BAR_WIDTH = 3,
	EXECUTED_WIDTH = 9,
	IPC_WIDTH = 6,
	CYCLES_WIDTH = 7,
	EXTREMES_WIDTH = 10,
	JUMPS_WIDTH = 4,
	NOTE_COLUMN = 32, /* from the mnemonic */
	DEEPEST_INDENT = 8,
};

static const struct listing_settings *settings_of(const struct listing_page *self)
{
	return &self->page.browser->listing;
}

/* The page's scratch text, empty. */
static struct buffer *new_text(struct listing_page *self)
{
	self->text.size = 0;
	return &self->text;
}

void listing_page_write_title(struct page *page, struct pen *pen)
{
	struct listing_page *self = (struct listing_page *)page;
	const struct listing_costs *costs = &self->costs;
	struct percent_type percent = settings_of(self)->style.percent;
	struct buffer *facts = new_text(self);

	for (uint32_t i = 0; i < costs->events.count; i++)
		buffer_printf(facts, "  %.2f%% of %s",
			      costs_percent(costs, costs->of_function[i], i,
					    (struct percent_type){ true, percent.by_hits }),
			      costs->events.events[i]->name);
	buffer_printf(facts, "  [%s%s]", percent_type_name(percent),
		      costs->counts_branch_ends ? ", of branch ends" : "");
	if (costs->only_inlined) {
		pen_name_cell(pen, STYLE_BOLD,
			      MIN(pen_room(pen) / 4, (int)escaped_width(costs->only_inlined)),
			      costs->only_inlined);
		pen_text(pen, STYLE_PLAIN, " in ");
	}
	/* A long name must leave room for these. */
	int room = MAX(pen_room(pen) - (int)facts->size, pen_room(pen) / 2);
	pen_name_cell(pen, STYLE_BOLD, MIN(room, (int)escaped_width(self->listing->name)),
		      self->listing->name);
	pen_text(pen, STYLE_PLAIN, buffer_string(facts));
	pen_printf(pen, STYLE_SOURCE, "  %s  ", self->listing->function.image->name);
	note_function_paths(new_text(self), costs);
	pen_text(pen, STYLE_NOTE, buffer_string(&self->text));
}

/* Where columns are scarce, the instructions come first. */
static int bar_width(const struct listing_page *self, const struct pen *pen)
{
	return pen->copy || (self->is_narrow && self->costs.paths) ? 0 : BAR_WIDTH;
}

static int executed_width(const struct listing_page *self, const struct pen *pen)
{
	return self->is_narrow && !pen->copy ? 0 : EXECUTED_WIDTH;
}

static int cost_width(const struct listing_page *self)
{
	return settings_of(self)->style.shows_period ? PERIOD_WIDTH : COST_WIDTH;
}

void listing_page_write_cost_titles(struct listing_page *self, struct pen *pen)
{
	const struct listing_style *style = &settings_of(self)->style;

	pen_right(pen, STYLE_BOLD, cost_width(self),
		  style->shows_samples	? "Samples"
		  : style->shows_period ? "Period"
					: "Percent");
	pen_space(pen, (cost_width(self) + 1) * ((int)self->costs.events.count - 1) + 1);
}

/* As in the text output, a sum of other rows is in brackets. */
void listing_page_write_costs(struct listing_page *self, struct pen *pen, const struct tally *tallies,
			      bool is_sum)
{
	const struct listing_style *style = &settings_of(self)->style;

	for (uint32_t i = 0; i < self->costs.events.count; i++) {
		struct buffer *text = new_text(self);
		double percent = tallies ? costs_percent(&self->costs, tallies[i], i, style->percent) : 0;

		if (tallies && tallies[i].samples) {
			buffer_repeat(text, '(', is_sum);
			if (style->shows_samples || style->shows_period)
				buffer_decimal(text,
					       style->shows_samples ? tallies[i].samples : tallies[i].period,
					       0);
			else
				buffer_hundredths(text, percent, 0);
			buffer_char(text, is_sum ? ')' : ' ');
		}
		pen_space(pen, cost_width(self) + 1 - (int)text->size);
		pen_text(pen, is_sum ? STYLE_FAINT : style_of_percent(percent), buffer_string(text));
	}
}

void listing_page_write_heading(struct page *page, struct pen *pen)
{
	struct listing_page *self = (struct listing_page *)page;
	const struct listing_settings *settings = settings_of(self);

	listing_page_write_cost_titles(self, pen);
	pen_space(pen, bar_width(self, pen));
	pen_right(pen, STYLE_BOLD, self->costs.paths ? executed_width(self, pen) : 0, "Executed");
	if (self->costs.paths)
		pen_printf(pen, STYLE_BOLD, "%*s%*s%-*s", IPC_WIDTH, "IPC", CYCLES_WIDTH, "Cycles",
			   settings->shows_extremes * EXTREMES_WIDTH,
			   settings->shows_extremes ? "(min/max)" : "");
	if (settings->shows_jump_counts)
		pen_right(pen, STYLE_BOLD, JUMPS_WIDTH, "In");
}

static void write_paths(struct listing_page *self, struct pen *pen, const struct listing_row *row)
{
	struct line_paths paths =
		row->kind == ROW_LINE ? line_paths_of(&self->costs, row->index) : (struct line_paths){ 0 };
	struct buffer *text = new_text(self);
	bool shows_extremes = settings_of(self)->shows_extremes;
	ptrdiff_t end = executed_width(self, pen);

	if (paths.executed && end)
		buffer_decimal(text, paths.executed, EXECUTED_WIDTH);
	buffer_repeat(text, ' ', end - (ptrdiff_t)text->size);
	if (paths.ipc > 0)
		buffer_hundredths(text, paths.ipc, IPC_WIDTH);
	buffer_repeat(text, ' ', (end += IPC_WIDTH) - (ptrdiff_t)text->size);
	if (paths.cycles > 0)
		buffer_printf(text, " %*.1f", CYCLES_WIDTH - 1, paths.cycles);
	if (paths.cycles > 0 && shows_extremes)
		buffer_printf(text, "(%u/%u)", paths.min_cycles, paths.max_cycles);
	buffer_repeat(text, ' ',
		      end + CYCLES_WIDTH + shows_extremes * EXTREMES_WIDTH - (ptrdiff_t)text->size);
	pen_text(pen, STYLE_PLAIN, buffer_string(text));
}

/* `index` is NO_INDEX on a row that is no instruction. */
static void write_place(struct listing_page *self, struct pen *pen, uint32_t index)
{
	const struct listing_settings *settings = settings_of(self);
	const struct listing_line *line = index == NO_INDEX ? NULL : &self->listing->lines[index];
	bool is_target = line && line->jumps_here;

	if (settings->shows_jump_counts && is_target)
		pen_printf(pen, STYLE_ACCENT, "%*u", JUMPS_WIDTH, line->jumps_here);
	else if (settings->shows_jump_counts)
		pen_space(pen, JUMPS_WIDTH);
	struct buffer *text = new_text(self);
	if (line && !settings->style.has_labels)
		buffer_hex(text, line->insn->address, 0);
	else if (is_target || (line && settings->shows_offsets))
		listing_label(text, self->listing, index);
	buffer_repeat(text, ':', text->size > 0);
	pen_right(pen, is_target ? STYLE_PLAIN : STYLE_FAINT, self->label_width + 1, buffer_string(text));

	text->size = 0;
	for (unsigned i = 0; line && i < line->insn->length; i++)
		buffer_printf(text, " %02x", line->bytes[i]);
	pen_cell(pen, STYLE_FAINT, settings->style.shows_bytes ? self->bytes_width : 0, buffer_string(text));
}

/* The way from the selected jump to its target. */
static void write_jump(const struct listing_page *self, struct pen *pen, size_t row)
{
	const struct listing_line *jump = listing_page_selected(self);
	size_t from = self->page.selected;
	size_t to = jump && jump->target != NO_INDEX ? self->row_of[jump->target] : from;
	size_t first = MIN(from, to), last = MAX(from, to);

	if (pen->copy || settings_of(self)->hides_arrows || from == to || row < first || row > last) {
		pen_space(pen, 2);
		return;
	}
	pen_glyph(pen, STYLE_ACCENT,
		  row == first	? GLYPH_TOP_CORNER
		  : row == last ? GLYPH_BOTTOM_CORNER
				: GLYPH_UPRIGHT);
	pen_glyph(pen, STYLE_ACCENT, row == to ? GLYPH_ARROW_HEAD : row == from ? GLYPH_RULE : GLYPH_SPACE);
}

static void write_loops(const struct listing_page *self, struct pen *pen, const struct listing_row *row)
{
	bool is_edge = row->kind == ROW_LOOP || row->kind == ROW_LOOP_END;
	uint32_t loop = is_edge			? row->index
			: row->kind == ROW_PART ? NO_INDEX
						: self->listing->lines[row->index].loop;
	int depth = loop == NO_INDEX ? 0 : MIN((int)self->listing->graph.loops[loop].depth, self->loop_width);

	for (int i = 1; i <= depth; i++)
		pen_glyph(pen, STYLE_FAINT,
			  i < depth || !is_edge	  ? GLYPH_UPRIGHT
			  : row->kind == ROW_LOOP ? GLYPH_TOP_CORNER
						  : GLYPH_BOTTOM_CORNER);
	pen_space(pen, self->loop_width - depth);
}

static enum glyph flow_glyph(const struct listing_line *line, uint32_t index)
{
	if (line->target != NO_INDEX)
		return line->target > index ? GLYPH_DOWN : GLYPH_UP;
	if (line->insn->flow == FLOW_CALL || line->insn->flow == FLOW_JUMP)
		return GLYPH_OUT;
	return line->insn->flow == FLOW_RETURN ? GLYPH_BACK : GLYPH_SPACE;
}

static void write_instruction(struct listing_page *self, struct pen *pen, uint32_t index)
{
	const struct listing_settings *settings = settings_of(self);
	const struct listing_line *line = &self->listing->lines[index];
	bool feeds = !pen->copy && self->fed_line != NO_INDEX && self->fed[index];
	struct buffer *text = new_text(self);

	pen_glyph(pen, feeds ? STYLE_ACCENT : STYLE_FAINT, feeds ? GLYPH_FEED : flow_glyph(line, index));
	note_instruction(text, self->listing, index, settings->style.has_labels);
	pen_printf(pen, feeds ? STYLE_ACCENT : STYLE_PLAIN, " %s", buffer_string(text));
	bool is_tight = self->is_narrow && !pen->copy;
	pen_space(pen, is_tight ? 2 : MAX(NOTE_COLUMN - (int)text->size, 2));

	note_line(new_text(self), &self->costs, index,
		  settings->shows_types ? NOTE_ALL : NOTE_ALL & ~NOTE_TYPE);
	if (settings->style.shows_places && self->options.without_source && line->source) {
		buffer_text(text, text->size ? "; " : "");
		note_source_place(text, line->source);
	}
	const char *note = buffer_string(text);
	if (is_tight && text_starts_with(note, TYPE_LABEL))
		note += strlen(TYPE_LABEL);
	if (*note)
		pen_printf(pen, STYLE_NOTE, "# %s", note);
}

static void write_source(struct listing_page *self, struct pen *pen, const struct listing_source *source)
{
	pen_space(pen, 2 * (int)MIN(source->depth, DEEPEST_INDENT));
	if (settings_of(self)->style.shows_places || !source->text.size) {
		note_source_place(new_text(self), source);
		pen_printf(pen, STYLE_FAINT, "%s ", buffer_string(&self->text));
	}
	if (source->inlined)
		pen_printf(pen, STYLE_NOTE, "[%s] ", source->inlined);
	pen_source(pen, STYLE_SOURCE, without_indent(source->text));
}

/* The innermost inlined call that holds all of a fold's lines, as the node just inside it; or NULL. */
static const struct listing_source *inlined_throughout(const struct listing *listing,
						       const struct listing_row *fold)
{
	const struct listing_source *inside = listing->lines[fold->index].source;

	for (uint32_t i = fold->index; i < fold->index + fold->count; i++)
		while (inside && inside->caller &&
		       (listing->lines[i].source == inside->caller ||
			!line_comes_from(&listing->lines[i], inside->caller)))
			inside = inside->caller;
	return inside && inside->caller ? inside : NULL;
}

static void write_fold(struct listing_page *self, struct pen *pen, const struct listing_row *row)
{
	const struct listing_source *inside = inlined_throughout(self->listing, row);

	pen_text(pen, STYLE_ACCENT, "+");
	pen_printf(pen, STYLE_FAINT, " %u instruction%s", row->count, row->count == 1 ? "" : "s");
	if (!inside)
		return;
	note_source_place(new_text(self), inside->caller);
	pen_printf(pen, STYLE_NOTE, " [%s]", inside->inlined);
	pen_printf(pen, STYLE_FAINT, " inlined at %s", buffer_string(&self->text));
}

void listing_page_write_row(struct page *page, struct pen *pen, size_t index)
{
	struct listing_page *self = (struct listing_page *)page;
	const struct listing_row *row = &self->rows.items[index];
	bool is_line = row->kind == ROW_LINE;

	listing_page_write_costs(self, pen, row->tallies, !is_line && row->kind != ROW_FOLD);
	pen_bar(pen, bar_width(self, pen),
		is_line ? percent_of((double)listing_page_cost(self, row->index).period,
				     (double)self->largest_period) /
				  100
			: 0);
	if (self->costs.paths)
		write_paths(self, pen, row);
	write_place(self, pen, is_line ? row->index : NO_INDEX);
	write_jump(self, pen, index);
	write_loops(self, pen, row);
	if (is_line) {
		write_instruction(self, pen, row->index);
	} else if (row->kind == ROW_SOURCE) {
		write_source(self, pen, row->source);
	} else if (row->kind == ROW_FOLD) {
		write_fold(self, pen, row);
	} else if (row->kind == ROW_PART) {
		pen_printf(pen, STYLE_BOLD, "%s:", self->listing->part_names[row->index]);
	} else {
		note_loop(new_text(self), &self->costs, row->index, row->kind == ROW_LOOP_END);
		pen_text(pen, STYLE_FAINT, buffer_string(&self->text));
	}
}
