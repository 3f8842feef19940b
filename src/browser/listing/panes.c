/* What stands around a listing's rows: the source beside them, the heat strip, and the line of details. */
#include "base/text.h"
#include "browser/listing/state.h"

enum {
	SPLIT_FROM_WIDTH = 140,
	SPLIT_WITH_BRANCHES_FROM_WIDTH = 190,
	NARROWEST_SPLIT = 60,
	NARROW_WIDTH = 100,
	STRIP_WIDTH = 2,
	NUMBER_WIDTH = 5,
};

/* The page on top while the cursor is in the source. The listing's lies right under it. */
struct source_page {
	struct page page;
	struct listing_page *owner;
};

static struct listing_style source_style(const struct listing_page *self)
{
	struct listing_style style = self->page.browser->listing.style;

	style.by_source = true;
	return style;
}

/* A line of the function's own has its number; one whose text is missing, its whole place. */
static void write_source_row(struct listing_page *self, struct pen *pen, size_t index)
{
	const struct listing_row *row = &self->source_rows.items[index];
	const struct listing_source *source = row->source;
	const struct listing_style style = source_style(self);
	struct cells *cells = cells_clear(&self->page.cells);
	bool has_number = !source->caller && source->text.data;

	listing_figure_cells(cells, &self->costs, row, &style);
	buffer_printf(cell_add(cells, CELL_NUMBER, STYLE_FAINT), "%*.0u ", NUMBER_WIDTH,
		      has_number ? source->place.line : 0);
	listing_word_cells(cells, &self->costs, row, &style);
	if (!has_number && !source->text.size)
		note_source_place(cell_add(cells, CELL_TEXT, STYLE_FAINT), source);
	pen_cells(pen, cells);
}

static void write_source_heading(struct listing_page *self, struct pen *pen)
{
	const struct source_file *file = self->listing->declared.file;
	const struct listing_style style = source_style(self);

	listing_figure_cells(cells_clear(&self->page.cells), &self->costs, &(struct listing_row){ 0 },
			     &style);
	pen_cells(pen, cells_to_heading(&self->page.cells));
	pen_printf(pen, STYLE_BOLD, "%*s %s", NUMBER_WIDTH, "Line", file ? path_base(file->path) : "");
}

/* The row of a source line or, if it is too cold to have one, of the nearest call that it is inlined at. */
static size_t source_row_of(const struct listing_page *self, const struct listing_source *source)
{
	for (; source; source = source->caller)
		for (size_t row = 0; row < self->source_rows.count; row++)
			if (self->source_rows.items[row].source == source)
				return row;
	return SIZE_MAX;
}

static const struct listing_source *source_at_cursor(const struct listing_page *self)
{
	return self->listing->lines[listing_page_line_of(self, self->page.selected)].source;
}

static struct pen begin_row(struct page *pane, struct area area, size_t row, bool has_cursor, bool is_linked)
{
	enum shade shade = is_linked ? SHADE_LINKED : SHADE_NONE;

	if (has_cursor)
		return page_begin_row(pane, area, row, shade);
	struct pen pen = pen_on_row(&pane->browser->terminal, area, (int)(row - pane->top), shade);
	pen_glyph(&pen, STYLE_ACCENT, is_linked ? GLYPH_LINK : GLYPH_SPACE);
	return pen;
}

/* Takes the top row off `area`. */
static struct pen begin_heading(struct page *pane, struct area *area)
{
	struct pen pen = pen_on_row(&pane->browser->terminal, *area, 0, SHADE_NONE);

	pen_space(&pen, 1);
	area->top++;
	area->height--;
	page_scroll(pane, area->height);
	return pen;
}

static void draw_source(struct listing_page *self, struct page *pane, struct area area)
{
	bool has_cursor = pane != &self->source_pane;
	const struct listing_line *line =
		&self->listing->lines[listing_page_line_of(self, self->page.selected)];

	pane->row_count = self->source_rows.count;
	if (!has_cursor && source_row_of(self, line->source) != SIZE_MAX)
		page_select(pane, source_row_of(self, line->source));
	struct pen pen = begin_heading(pane, &area);
	write_source_heading(self, &pen);
	for (size_t row = pane->top; row < pane->row_count && (int)(row - pane->top) < area.height; row++) {
		pen = begin_row(pane, area, row, has_cursor,
				!has_cursor && line_comes_from(line, self->source_rows.items[row].source));
		pen.to_skip = pane->shift;
		write_source_row(self, &pen, row);
	}
}

/* The whole listing from top to bottom, with a mark beside the part that is on the screen. */
static void draw_strip(struct listing_page *self, struct area area)
{
	const struct page *page = &self->page;
	size_t count = page->row_count, height = MIN((size_t)MAX(area.height, 0), count);
	uint64_t *periods = xcalloc(height + 1, sizeof *periods), largest = 0;

	for (uint32_t i = 0; i < self->listing->function.insn_count; i++) {
		uint64_t *period = &periods[self->row_of[i] * height / count];

		*period += listing_page_cost(self, i).period;
		largest = MAX(largest, *period);
	}
	for (size_t row = 0; row < height; row++) {
		struct pen pen = pen_on_row(&page->browser->terminal, area, (int)row, SHADE_NONE);
		bool is_shown =
			row >= page->top * height / count && row <= (page->top + height - 1) * height / count;

		pen_glyph(&pen, STYLE_FAINT, is_shown && height < count ? GLYPH_THUMB : GLYPH_SPACE);
		if (periods[row])
			pen_heat(&pen, (double)periods[row] / (double)largest);
		else
			pen_glyph(&pen, STYLE_FAINT, GLYPH_DOT);
	}
	free(periods);
}

static void find_inputs(struct listing_page *self, bool has_cursor)
{
	const struct listing_line *line = has_cursor ? listing_page_selected(self) : NULL;
	uint32_t index = line ? (uint32_t)(line - self->listing->lines) : NO_INDEX;

	if (line && index != self->inputs_of)
		line_find_inputs(self->listing, index, self->inputs);
	self->inputs_of = index;
}

/* Without the cursor, the instructions of `linked` stand out. */
static void draw_code(struct listing_page *self, struct area area, const struct listing_source *linked,
		      bool has_cursor)
{
	struct page *page = &self->page;

	self->is_narrow = area.width < NARROW_WIDTH;
	area.width -= STRIP_WIDTH;
	struct pen pen = begin_heading(page, &area);
	pen.to_skip = page->shift;
	listing_page_write_heading(page, &pen);
	find_inputs(self, has_cursor);
	for (size_t index = page->top; index < page->row_count && (int)(index - page->top) < area.height;
	     index++) {
		const struct listing_row *row = &self->rows.items[index];

		pen = begin_row(page, area, index, has_cursor,
				row->kind == ROW_LINE &&
					line_comes_from(&self->listing->lines[row->index], linked));
		pen.to_skip = page->shift;
		listing_page_write_row(page, &pen, index);
	}
	draw_strip(self, (struct area){ area.top, area.left + area.width, area.height, STRIP_WIDTH });
}

/* All that is known of the selected instruction, whatever its row has room for. */
static void draw_details(struct listing_page *self, struct area area)
{
	const struct listing_line *line = listing_page_selected(self);
	struct pen pen = pen_on_row(&self->page.browser->terminal, area, area.height - 1, SHADE_LINKED);
	struct buffer *text = &self->text;

	if (!view_cache_has_typed(self->page.browser->views, self->listing))
		pen_at_end(&pen, STYLE_FAINT, " T finds the types ");
	if (!line)
		return;
	text->size = 0;
	if (line->source)
		note_source_place(text, line->source);
	else
		buffer_hex(text, line->insn->address, 0);
	pen_printf(&pen, STYLE_SOURCE, " %s  ", buffer_string(text));
	text->size = 0;
	note_line(text, &self->costs, line - self->listing->lines, TYPE_NOTE_LABELLED);
	pen_text(&pen, STYLE_PLAIN, buffer_string(text));
}

static void choose_split(struct listing_page *self, int width)
{
	const struct listing_settings *settings = &self->page.browser->listing;
	bool has_text = false;

	for (uint32_t i = 0; i < self->listing->source_count && !has_text; i++)
		has_text = self->listing->sources[i]->text.size;
	bool is_split = self->source_rows.count && !settings->hides_source && width >= NARROWEST_SPLIT &&
			choice_or(settings->is_split,
				  has_text && width >= (self->costs.paths ? SPLIT_WITH_BRANCHES_FROM_WIDTH
									  : SPLIT_FROM_WIDTH));
	if (is_split != self->is_split) {
		self->is_split = is_split;
		listing_page_arrange(self);
	}
}

/* `source` is the pane that has the cursor, or NULL. */
static void draw_panes(struct listing_page *self, struct page *source, struct area area)
{
	struct area left = area, right = area;
	const struct listing_source *linked = NULL;

	choose_split(self, area.width);
	if (self->is_split) {
		left.width = area.width * 9 / 20;
		right.left += left.width + 1;
		right.width -= left.width + 1;
		for (int row = 0; row < area.height; row++) {
			struct pen pen = pen_on_row(&self->page.browser->terminal,
						    (struct area){ area.top, right.left - 1, area.height, 1 },
						    row, SHADE_NONE);

			pen_glyph(&pen, STYLE_FAINT, GLYPH_UPRIGHT);
		}
		linked = source_at_cursor(self);
	}
	if (source || self->is_split)
		draw_source(self, source ? source : &self->source_pane, left);
	if (source && source->selected < self->source_rows.count)
		linked = self->source_rows.items[source->selected].source;
	if (!source || self->is_split)
		draw_code(self, right, linked, !source);
}

void listing_page_draw(struct page *page, struct area area)
{
	struct listing_page *self = (struct listing_page *)page;

	draw_panes(self, NULL, (struct area){ area.top, area.left, area.height - 1, area.width });
	draw_details(self, area);
}

/* The hottest instruction of the source line under the cursor, or NO_INDEX. */
static uint32_t line_for_source(const struct source_page *source)
{
	const struct listing_page *self = source->owner;
	uint32_t best = NO_INDEX;

	for (uint32_t i = 0;
	     source->page.selected < self->source_rows.count && i < self->listing->function.insn_count; i++)
		if (line_comes_from(&self->listing->lines[i],
				    self->source_rows.items[source->page.selected].source) &&
		    (best == NO_INDEX ||
		     listing_page_cost(self, i).period > listing_page_cost(self, best).period))
			best = i;
	return best;
}

static void draw_source_page(struct page *page, struct area area)
{
	struct listing_page *self = ((struct source_page *)page)->owner;
	uint32_t line = line_for_source((struct source_page *)page);

	if (line != NO_INDEX)
		page_select(&self->page, self->row_of[line]);
	draw_panes(self, page, (struct area){ area.top, area.left, area.height - 1, area.width });
}

static void write_title(struct page *page, struct pen *pen)
{
	listing_page_write_title(&((struct source_page *)page)->owner->page, pen);
}

static void write_row(struct page *page, struct pen *pen, size_t row)
{
	write_source_row(((struct source_page *)page)->owner, pen, row);
}

static void recount(struct page *page)
{
	struct listing_page *self = ((struct source_page *)page)->owner;
	const struct listing_source *source = page->selected < self->source_rows.count
						      ? self->source_rows.items[page->selected].source
						      : NULL;
	bool has_code = source && line_for_source((struct source_page *)page) != NO_INDEX;

	listing_page_recount(&self->page);
	page->row_count = self->source_rows.count;
	if (has_code && source_row_of(self, source) != SIZE_MAX)
		page->selected = source_row_of(self, source);
}

static void leave(struct page *page, UNUSED int key)
{
	struct listing_page *self = ((struct source_page *)page)->owner;
	uint32_t line = line_for_source((struct source_page *)page);

	self->source_pane.top = page->top;
	browser_pop(page->browser);
	if (line != NO_INDEX)
		listing_page_show(self, line);
}

static const struct binding bindings[] = {
	{ KEYS('\n', KEY_RIGHT, 'S'), "Enter S", "assembly", "go to this line's hottest instruction", leave },
	PAGE_SEARCH_BINDING(page_search),
	{ .act = NULL },
};

static const struct page_kind kind = { "In the source",		 bindings,	    write_title, write_row,
				       .draw = draw_source_page, .recount = recount };

void listing_page_enter_source(struct page *page, UNUSED int key)
{
	struct listing_page *self = (struct listing_page *)page;
	size_t row = source_row_of(self, source_at_cursor(self));

	if (!self->source_rows.count) {
		browser_tell(page->browser, "This function has no source lines. Build with -g");
		return;
	}
	struct source_page *source = browser_push(page->browser, &kind, sizeof *source);
	source->owner = self;
	source->page.top = self->source_pane.top;
	source->page.selected = row == SIZE_MAX ? 0 : row;
}
