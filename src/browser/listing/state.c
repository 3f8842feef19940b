#include "browser/listing/state.h"

enum { LINES_AROUND = 3 };

uint32_t listing_page_line_of(const struct listing_page *self, size_t row)
{
	const struct listing_row *rows = self->rows.items;
	int step = rows[row].kind == ROW_LOOP_END ? -1 : 1;

	for (; row < self->rows.count; row += step)
		if (rows[row].kind == ROW_LINE || rows[row].kind == ROW_FOLD)
			return rows[row].index;
	return 0;
}

const struct listing_line *listing_page_selected(const struct listing_page *self)
{
	const struct listing_row *row = &self->rows.items[self->page.selected];

	return row->kind == ROW_LINE ? &self->listing->lines[row->index] : NULL;
}

static void index_rows(struct listing_page *self)
{
	const struct listing *listing = self->listing;
	uint32_t count = listing->function.insn_count;

	self->row_of = arena_array(&self->rows_arena, uint32_t, count);
	for (size_t i = 0; i < self->rows.count; i++) {
		const struct listing_row *row = &self->rows.items[i];

		for (uint32_t j = 0; (row->kind == ROW_LINE || row->kind == ROW_FOLD) && j < row->count; j++)
			self->row_of[row->index + j] = i;
	}
	/* Units that only continue an instruction have no row. */
	for (uint32_t i = 1; i < count; i++)
		self->row_of[i] = MAX(self->row_of[i], self->row_of[i - 1]);
}

void listing_page_arrange(struct listing_page *self)
{
	struct page *page = &self->page;
	const struct listing_settings *settings = &page->browser->listing;
	uint32_t line = self->rows.count ? listing_page_line_of(self, page->selected) : 0;
	size_t above = self->rows.count ? self->row_of[line] - MIN(self->row_of[line], page->selected) : 0;
	size_t on_screen = page->selected - MIN(page->selected, page->top);

	arena_reset(&self->rows_arena);
	self->options.without_source = settings->hides_source || self->is_split;
	self->options.choices = self->choices;
	self->rows = listing_rows(&self->costs, self->options, &self->rows_arena);
	self->source_rows =
		self->listing->source_count
			? listing_source_rows(&self->costs, (struct row_options){ 0 }, &self->rows_arena)
			: (struct listing_rows){ 0 };
	index_rows(self);
	self->widths = listing_widths_of(self->listing, self->rows, &settings->style);
	page->row_count = self->rows.count;
	for (page->selected = self->row_of[line];
	     above && page->selected && listing_page_line_of(self, page->selected - 1) == line &&
	     self->rows.items[page->selected - 1].kind != ROW_LINE;
	     above--)
		page->selected--;
	page->top = page->selected - MIN(page->selected, on_screen);
}

void listing_page_recount(struct page *page)
{
	struct listing_page *self = (struct listing_page *)page;
	struct browser *browser = page->browser;

	arena_reset(&self->counts_arena);
	listing_count(&self->costs, self->listing, view_cache_events(browser->views, browser->event),
		      self->only_inlined, &self->counts_arena);
	self->largest_period = 0;
	for (uint32_t i = 0; i < self->listing->function.insn_count; i++)
		self->largest_period = MAX(self->largest_period, listing_page_cost(self, i).period);
	listing_page_arrange(self);
	page->is_stale = false;
}

void listing_page_deinit(struct page *page)
{
	struct listing_page *self = (struct listing_page *)page;

	free(self->choices);
	free(self->inputs);
	vec_deinit(&self->trail);
	buffer_deinit(&self->text);
	arena_deinit(&self->counts_arena);
	arena_deinit(&self->rows_arena);
}

void listing_page_show(struct listing_page *self, uint32_t line)
{
	if (self->rows.items[self->row_of[line]].kind == ROW_FOLD) {
		for (uint32_t i = line - MIN(line, LINES_AROUND);
		     i <= line + LINES_AROUND && i < self->listing->function.insn_count; i++)
			self->choices[i] = CHOICE_YES;
		listing_page_arrange(self);
	}
	page_select(&self->page, self->row_of[line]);
}

struct tally listing_page_cost(const struct listing_page *self, uint32_t line)
{
	uint32_t column = event_set_column(self->costs.events, self->page.browser->event);

	return costs_at(&self->costs, self->costs.of_lines, line)[column == NO_INDEX ? 0 : column];
}

static int hotter_first(const struct listing_page *self, uint32_t a, uint32_t b)
{
	return COMPARE(listing_page_cost(self, b).period, listing_page_cost(self, a).period) ?: COMPARE(a, b);
}

uint32_t listing_page_next_hot(const struct listing_page *self, uint32_t line, bool is_backwards)
{
	int sign = is_backwards ? -1 : 1;
	uint32_t best = NO_INDEX;

	for (uint32_t i = 0; i < self->listing->function.insn_count; i++)
		if (listing_page_cost(self, i).samples &&
		    (line == NO_INDEX || sign * hotter_first(self, line, i) < 0) &&
		    (best == NO_INDEX || sign * hotter_first(self, i, best) < 0))
			best = i;
	return best;
}
