#include "browser/table_page.h"
#include "browser/types/type_page.h"
#include "view/types/uses.h"

struct uses_page {
	struct table_page list;
	struct member_uses uses;
	bool has_all; /* the rows without samples too */
};

static void recount(struct page *page)
{
	struct uses_page *self = (struct uses_page *)page;
	struct member_uses *uses = &self->uses;
	struct use_key selected =
		page->selected ? uses->rows.items[page->selected].key : (struct use_key){ 0 };
	const struct hot_type *hot = browser_hot_type(page->browser, uses->type, uses->outline);
	const struct access_list *list = background_accesses(&page->browser->views->background);

	member_uses_gather(uses, hot, list);
	self->has_all = list;
	/* Long names far down the list should not push the hot rows' source out of sight. */
	table_page_show(&self->list, member_uses_table(uses), (size_t)LINES);
	page->selected = 0;
	vec_for_each (row, &uses->rows)
		if (memcmp(&row->key, &selected, sizeof selected) == 0)
			page->selected = (size_t)(row - uses->rows.items);
}

static void write_title(struct page *page, struct pen *pen)
{
	const struct uses_page *self = (struct uses_page *)page;
	const char *path = self->uses.outline->rows[self->uses.member].path;

	if (path && *path) {
		pen_text(pen, STYLE_BOLD, path);
		pen_text(pen, STYLE_PLAIN, " of ");
	}
	pen_text(pen, STYLE_BOLD, self->uses.type->name);
	if (self->has_all) {
		pen_printf(pen, STYLE_PLAIN, "  %zu sampled, %zu more in sampled functions",
			   self->uses.sampled_count, page->row_count - self->uses.sampled_count);
	} else {
		pen_text(pen, STYLE_PLAIN, "  more to come");
		browser_write_progress(page->browser, pen);
	}
}

static void deinit(struct page *page)
{
	vec_deinit(&((struct uses_page *)page)->uses.rows);
	table_page_deinit(page);
}

static const struct binding bindings[] = {
	{ KEYS('\n', 'a', KEY_RIGHT), "Enter a", "annotate", "annotate the function, at this instruction",
	  table_page_annotate },
	PAGE_SEARCH_BINDING(page_search),
	PAGE_EVENT_BINDING(page_switch_event),
	{ .act = NULL },
};

static const struct page_kind kind = {
	"Among a member's instructions", bindings, write_title, TABLE_PAGE_DRAWING, recount, .deinit = deinit
};

void uses_page_open(struct browser *browser, const struct data_type *type, const struct outline *outline,
		    uint32_t row)
{
	struct uses_page *self = browser_push(browser, &kind, sizeof *self);

	self->uses = (struct member_uses){ type, outline, .member = row };
}
