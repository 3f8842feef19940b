#include <inttypes.h>

#include "browser/report/page.h"
#include "browser/table_page.h"
#include "view/report/cells.h"

struct blocks_page {
	struct table_page list;
	const struct block_table *table; /* NULL once a live profile's runs have faded */
};

static void recount(struct page *page)
{
	struct blocks_page *self = (struct blocks_page *)page;
	const struct blocks *blocks;

	self->table = NULL;
	if (browser_check(page->browser, view_cache_blocks(page->browser->views, &blocks)))
		vec_for_each (table, &blocks->tables)
			if (!self->table || table->event->index == page->browser->event)
				self->table = table;
	table_page_show(&self->list,
			self->table ? block_cell_table(blocks, self->table) : (struct cell_table){ 0 },
			SIZE_MAX);
}

static void write_title(struct page *page, struct pen *pen)
{
	const struct block_table *table = ((struct blocks_page *)page)->table;

	pen_text(pen, STYLE_BOLD, "Blocks");
	if (table)
		pen_printf(pen, STYLE_PLAIN, "  %s  %" PRIu64 " cycles", table->event->name, table->cycles);
}

static const struct binding bindings[] = {
	{ KEYS('\n', 'a', KEY_RIGHT), "Enter a", "annotate", "annotate the function, at the block's end",
	  table_page_annotate },
	PAGE_SEARCH_BINDING(page_search),
	{ KEYS('P'), "P", NULL, "write these rows to perf.blocks", page_save },
	{ .act = NULL },
};

static const struct page_kind kind = { "Among the blocks",	  bindings, write_title,
				       TABLE_PAGE_DRAWING,	  recount,  table_page_deinit,
				       .file_name = "perf.blocks" };

struct error *blocks_page_open(struct browser *browser)
{
	const struct blocks *blocks;
	struct error *error = view_cache_blocks(browser->views, &blocks);

	if (!error)
		browser_push(browser, &kind, sizeof(struct blocks_page));
	return error;
}
