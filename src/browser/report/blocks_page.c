#include <inttypes.h>

#include "browser/listing/page.h"
#include "browser/report/page.h"
#include "render/escape.h"

enum {
	PERCENT_WIDTH = 8,
	BAR_WIDTH = 4,
	CYCLES_WIDTH = 10,
	AVERAGE_WIDTH = 8,
	SCREEN_SHARE = 5 /* functions get a fifth of the width */
};

struct blocks_page {
	struct page page;
	const struct block_table *table; /* NULL once a live profile's runs have faded */
	int function_width;
};

static void recount(struct page *page)
{
	struct blocks_page *self = (struct blocks_page *)page;
	const struct blocks *blocks;

	self->table = NULL;
	self->function_width = (int)strlen("Symbol");
	page->row_count = 0;
	if (!browser_check(page->browser, view_cache_blocks(page->browser->views, &blocks)))
		return;
	vec_for_each (table, &blocks->tables)
		if (!self->table || table->event->index == page->browser->event)
			self->table = table;
	page->row_count = self->table ? self->table->rows.count : 0;
	for (size_t i = 0; i < page->row_count; i++)
		self->function_width =
			MAX(self->function_width, (int)MIN(escaped_width(self->table->rows.items[i].function),
							   (size_t)MAX(COLS / SCREEN_SHARE, 1)));
}

static void write_title(struct page *page, struct pen *pen)
{
	const struct block_table *table = ((struct blocks_page *)page)->table;

	pen_text(pen, STYLE_BOLD, "Blocks");
	if (table)
		pen_printf(pen, STYLE_PLAIN, "  %s  %" PRIu64 " cycles", table->event->name, table->cycles);
}

static void write_heading(struct page *page, struct pen *pen)
{
	pen_printf(pen, STYLE_BOLD, "%*s %*s%*s%*s  ", PERCENT_WIDTH, "Cycles%", BAR_WIDTH, "", CYCLES_WIDTH,
		   "Cycles", AVERAGE_WIDTH, "Average");
	pen_cell(pen, STYLE_BOLD, ((struct blocks_page *)page)->function_width, "Symbol");
	pen_text(pen, STYLE_BOLD, "  Block");
}

static void write_row(struct page *page, struct pen *pen, size_t index)
{
	const struct blocks_page *self = (struct blocks_page *)page;
	const struct block_row *rows = self->table->rows.items, *row = &rows[index];
	struct buffer counters = { 0 };

	pen_printf(pen, style_of_percent(row->percent), "%*.2f%% ", PERCENT_WIDTH - 1, row->percent);
	pen_bar(pen, BAR_WIDTH, percent_of(row->percent, rows->percent) / 100);
	pen_printf(pen, STYLE_PLAIN, "%*" PRIu64 "%*" PRIu64 "  ", CYCLES_WIDTH, row->sums.cycles,
		   AVERAGE_WIDTH, row->average);
	pen_cell(pen, STYLE_PLAIN, self->function_width, row->function);
	pen_printf(pen, STYLE_SOURCE, "  %s", row->range);
	branch_counters_text(&counters, page->browser->views->profile, self->table->event->index, &row->sums,
			     true);
	pen_printf(pen, STYLE_FAINT, "  %s  %s", row->binary, buffer_string(&counters));
	buffer_deinit(&counters);
}

static void annotate(struct page *page, UNUSED int key)
{
	const struct block_table *table = ((struct blocks_page *)page)->table;

	if (page->selected < page->row_count)
		listing_page_open(page->browser, table->rows.items[page->selected].last->resolved, true);
}

static void save(struct page *page, UNUSED int key)
{
	page_save(page, "perf.blocks");
}

static const struct binding bindings[] = {
	{ { '\n', 'a', KEY_RIGHT },
	  "Enter a",
	  "annotate",
	  "annotate the function, at the block's end",
	  annotate },
	PAGE_SEARCH_BINDING(page_search),
	{ { 'P' }, "P", NULL, "write these rows to perf.blocks", save },
	{ .act = NULL },
};

static const struct page_kind kind = { "Among the blocks", bindings,	  write_title,
				       write_row,	   write_heading, .recount = recount };

struct error *blocks_page_open(struct browser *browser)
{
	const struct blocks *blocks;
	struct error *error = view_cache_blocks(browser->views, &blocks);

	if (!error)
		browser_push(browser, &kind, sizeof(struct blocks_page));
	return error;
}
