/* A listing's rows: their cells, and between those the addresses, the loops and the arrows. */
#include "browser/listing/state.h"

enum { BAR_WIDTH = 3, JUMPS_WIDTH = 4, DEEPEST_BARS = 4 };

static const struct listing_settings *settings_of(const struct listing_page *self)
{
	return &self->page.browser->listing;
}

/* The source's rows name their places, so instructions do so only where those are left out. */
static struct listing_style style_of(const struct listing_page *self, const struct pen *pen)
{
	struct listing_style style = settings_of(self)->style;

	style.is_narrow = self->is_narrow && !pen->copy;
	style.shows_places &= self->options.without_source;
	style.places_all_lines = true;
	return style;
}

void listing_page_write_title(struct page *page, struct pen *pen)
{
	struct listing_page *self = (struct listing_page *)page;
	const struct listing_style *style = &settings_of(self)->style;
	struct event_set events = self->costs.events;
	struct arena arena = { 0 };
	const char *counted =
		arena_printf(&arena, "  %s [%s] ", events_title(events.events, events.count, &arena),
			     percent_type_name(style->percent));

	if (!pen->copy)
		pen_at_end(pen, STYLE_PLAIN, counted);
	if (self->listing->is_unoptimised && !pen->copy)
		pen_at_end(pen, STYLE_HOT, "  " UNOPTIMISED_TAG);
	listing_title_cells(cells_clear(&page->cells), &self->costs, style);
	pen_cells(pen, &page->cells);
	pen_printf(pen, STYLE_SOURCE, "  %s%s", self->listing->function.image->name,
		   pen->copy ? counted : "");
	arena_deinit(&arena);
}

/* With a bar after the costs, unless columns are scarce. */
static void write_figures(struct listing_page *self, struct pen *pen, struct cells *cells, double share)
{
	pen_some_cells(pen, cells, 0, self->costs.events.count);
	pen_bar(pen, pen->copy || (self->is_narrow && self->costs.paths) ? 0 : BAR_WIDTH, share);
	pen_some_cells(pen, cells, self->costs.events.count, cells->list.count);
	cells_clear(cells);
}

void listing_page_write_heading(struct page *page, struct pen *pen)
{
	struct listing_page *self = (struct listing_page *)page;
	const struct listing_style style = style_of(self, pen);

	listing_figure_cells(cells_clear(&page->cells), &self->costs, &(struct listing_row){ 0 }, &style);
	write_figures(self, pen, cells_to_heading(&page->cells), 0);
	if (settings_of(self)->shows_jump_counts)
		pen_printf(pen, STYLE_BOLD, "%*s", JUMPS_WIDTH, "In");
}

static void write_address(struct listing_page *self, struct pen *pen, const struct listing_row *row)
{
	const struct listing_settings *settings = settings_of(self);
	const struct listing_line *line = row->kind == ROW_LINE ? &self->listing->lines[row->index] : NULL;
	uint32_t jumps = line ? line->jumps_here : 0;
	struct cells *cells = &self->page.cells;

	if (settings->shows_jump_counts)
		pen_printf(pen, STYLE_ACCENT, "%*.0u", JUMPS_WIDTH, jumps);
	struct buffer *text = cell_add(cells, CELL_NUMBER, jumps ? STYLE_LABEL : STYLE_ADDRESS,
				       .width = self->widths.address + 2);
	if (line && (settings->shows_offsets || line_shows_address(line, &settings->style)))
		note_line_address(text, self->listing, row->index, settings->style.has_labels);
	text = cell_add(cells, CELL_TEXT, STYLE_FAINT, .width = self->widths.bytes - 2,
			.gap = self->widths.bytes > 0);
	if (line && self->widths.bytes)
		buffer_bytes(text, line->bytes, " ");
	pen_cells(pen, cells);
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
	pen_glyph(pen, STYLE_JUMP,
		  row == first	? GLYPH_TOP_CORNER
		  : row == last ? GLYPH_BOTTOM_CORNER
				: GLYPH_UPRIGHT);
	pen_glyph(pen, STYLE_JUMP, row == to ? GLYPH_ARROW_HEAD : row == from ? GLYPH_RULE : GLYPH_SPACE);
}

static void write_loops(const struct listing_page *self, struct pen *pen, const struct listing_row *row)
{
	int width = MIN(self->widths.loops, DEEPEST_BARS),
	    depth = MIN(listing_row_depth(self->listing, row), width);
	enum glyph last = row->kind == ROW_LOOP	      ? GLYPH_TOP_CORNER
			  : row->kind == ROW_LOOP_END ? GLYPH_BOTTOM_CORNER
						      : GLYPH_UPRIGHT;

	for (int i = 1; i <= depth; i++)
		pen_glyph(pen, STYLE_FAINT, i < depth ? GLYPH_UPRIGHT : last);
	pen_space(pen, width - depth);
}

/* What comes before a row's words. An instruction that sets an input of the selected one stands out. */
static void write_mark(struct listing_page *self, struct pen *pen, const struct listing_row *row,
		       struct cell *words)
{
	static const enum glyph arrows[] = { [ARROW_NONE] = GLYPH_SPACE,
					     [ARROW_UP] = GLYPH_UP,
					     [ARROW_DOWN] = GLYPH_DOWN,
					     [ARROW_OUT] = GLYPH_OUT,
					     [ARROW_BACK] = GLYPH_BACK };

	if (row->kind == ROW_LINE) {
		bool is_input = !pen->copy && self->inputs_of != NO_INDEX && self->inputs[row->index];

		pen_glyph(pen, is_input ? STYLE_ACCENT : STYLE_FAINT,
			  is_input ? GLYPH_INPUT : arrows[line_arrow_of(self->listing, row->index)]);
		pen_space(pen, 1);
		words->style = is_input ? STYLE_ACCENT : words->style;
	} else if (row->kind == ROW_FOLD) {
		pen_text(pen, STYLE_ACCENT, "+ ");
	} else if (row->kind == ROW_SOURCE &&
		   (settings_of(self)->style.shows_places || !row->source->text.size)) {
		pen_printf(pen, STYLE_SOURCE, "%s:%u ", row->source->file_label, row->source->place.line);
	}
}

void listing_page_write_row(struct page *page, struct pen *pen, size_t index)
{
	struct listing_page *self = (struct listing_page *)page;
	const struct listing_row *row = &self->rows.items[index];
	const struct listing_style style = style_of(self, pen);
	uint64_t period = row->kind == ROW_LINE ? listing_page_cost(self, row->index).period : 0;
	struct cells *cells = cells_clear(&page->cells);

	listing_figure_cells(cells, &self->costs, row, &style);
	write_figures(self, pen, cells, period ? (double)period / (double)self->largest_period : 0);
	write_address(self, pen, row);
	write_jump(self, pen, index);
	write_loops(self, pen, row);
	listing_word_cells(cells, &self->costs, row, &style);
	if (row->kind == ROW_FOLD)
		listing_fold_origin_cells(cells, self->listing, row);
	write_mark(self, pen, row, cells->list.items);
	pen_cells(pen, cells);
}
