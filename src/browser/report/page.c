#include "browser/report/page.h"

#include "base/text.h"
#include "browser/listing/page.h"
#include "browser/report/draw.h"
#include "browser/report/samples_page.h"
#include "browser/text_page.h"
#include "browser/timeline/page.h"
#include "browser/types/type_page.h"
#include "view/report/unoptimised_note.h"

static const struct shown_row *selected_row(const struct report_page *self)
{
	return self->list.page.selected < self->rows.shown.count
		       ? &self->rows.shown.items[self->list.page.selected]
		       : NULL;
}

/* The cursor stays with its row, or with the top of a live list. */
static void arrange(struct report_page *self, bool follows_row)
{
	struct page *page = &self->list.page;
	const struct shown_row *selected = follows_row ? selected_row(self) : NULL;
	uint64_t identity = selected ? selected->identity : 0;

	report_rows_arrange(&self->rows);
	report_page_measure(self);
	page->selected = 0;
	for (size_t i = 0; selected && i < page->row_count; i++) {
		if (self->rows.shown.items[i].identity == identity) {
			page_select(page, i);
			break;
		}
	}
}

static void recount(struct page *page)
{
	struct report_page *self = (struct report_page *)page;
	struct browser *browser = page->browser;
	struct buffer note = { 0 };

	struct report *report = view_cache_report(browser->views);
	const struct report_table *shown = report->tables.count ? report->tables.items : NULL;
	vec_for_each (table, &report->tables)
		if (event_set_column(table->events, browser->event) != NO_INDEX)
			shown = table;
	if (shown && event_set_column(shown->events, browser->event) == NO_INDEX)
		browser->event = shown->events.events[shown->main_column]->index;
	report_rows_set_table(&self->rows, report, shown);
	self->has_unoptimised = shown && report_word_unoptimised(&note, report, shown);
	buffer_deinit(&note);
	arrange(self, page->selected);
}

static void deinit(struct page *page)
{
	report_rows_deinit(&((struct report_page *)page)->rows);
	table_page_deinit(page);
}

/* The first of these keys that the selected row has a value for, or the report's number of keys. */
static uint32_t find_key(const struct report_page *self, const char *const *names)
{
	const struct report_plan *plan = self->rows.report->plan;

	for (; *names && selected_row(self); names++)
		for (uint32_t key = 0; key < plan->keys.count; key++)
			if (text_equal(plan->keys.items[key]->name, *names) &&
			    self->rows.table->key_levels[key] <= selected_row(self)->row->level)
				return key;
	return plan->keys.count;
}

/* A row's location is that of one of its samples, and stands for all only as far as its keys say. */
static unsigned selected_traits(const struct report_page *self)
{
	return report_row_traits(self->rows.report, self->rows.table, selected_row(self)->row);
}

static void fold(struct page *page, int key)
{
	struct report_page *self = (struct report_page *)page;
	bool opens = key == 'e' || key == 'E';

	if (self->rows.report->plan->chains.style == CHAIN_NONE && !self->rows.report->plan->is_hierarchy) {
		browser_tell(page->browser, "There are no call chains to show. Record with -g");
		return;
	}
	if (!selected_row(self))
		return;
	/* To the row that folds this one away. */
	while (!opens && (key == 'C' ? selected_row(self)->depth
				     : selected_row(self)->node && !selected_row(self)->starts_branch))
		page->selected--;
	if (key == 'E' || key == 'C')
		report_rows_fold_all(&self->rows, opens);
	else
		report_rows_fold(&self->rows, selected_row(self),
				 key == '+' ? !selected_row(self)->is_open : opens, key == 'e' || key == 'c');
	arrange(self, true);
}

static void annotate_branch(struct report_page *self, const struct item *item)
{
	const struct code_location *ends[] = { item->source, item->location };
	struct cells menu = { 0 };

	for (size_t i = 0; i < (ends[0]->resolved.symbol == ends[1]->resolved.symbol ? 1 : 2); i++) {
		struct buffer *text = cell_add(&menu, CELL_TEXT, .code = &ends[i]->resolved);

		buffer_text(text, i ? "The target, " : "The source, ");
		location_function_text(&self->rows.report->keys, ends[i], text);
	}
	const struct cell *chosen = browser_choose(self->list.page.browser, "Annotate", &menu);
	if (chosen)
		listing_page_open(self->list.page.browser, *chosen->code, true);
	cells_deinit(&menu);
}

/* An inlined function is shown in the one that has its costliest place. */
static void annotate_written(struct browser *browser, const struct code_location *location)
{
	const struct frame *frame = location->frame;

	listing_page_open_inlined(browser, location->resolved, frame && frame->caller ? frame->name : NULL);
}

static void annotate(struct page *page, int key)
{
	static const char *const exact_keys[] = { "srcline", "symoff", NULL };
	struct report_page *self = (struct report_page *)page;
	const struct report_plan *plan = self->rows.report->plan;
	const struct shown_row *shown = selected_row(self);

	if (!shown)
		return;
	const struct item *item = &shown->row->item;
	bool is_exact = find_key(self, exact_keys) < plan->keys.count;
	unsigned traits = selected_traits(self);
	if (shown->node)
		listing_page_open(page->browser, shown->node->location->resolved,
				  shown->node->location->inlined || plan->chains.key != CHAIN_BY_FUNCTION);
	else if (key == '\n' && shown->row->below_count)
		fold(page, '+');
	else if (traits & KEY_NAMES_DATA && item->detail)
		listing_page_open(page->browser, item->location->resolved, true);
	else if (item->detail && item->detail->access.class == CLASS_TYPED && traits & KEY_NEEDS_TYPES)
		type_page_open(page->browser, &item->detail->access);
	else if (item->own_line && traits & KEY_IS_OWN_LINE)
		listing_page_open(page->browser, item->own_line->resolved, true);
	else if (!is_exact && traits & KEY_IS_WRITTEN_FUNCTION)
		annotate_written(page->browser, item->location);
	else if (!is_exact &&
		 !(traits & (item->source ? KEY_SHOWS_SYMBOL | KEY_SHOWS_FILE : KEY_SHOWS_SYMBOL)))
		browser_tell(page->browser, "This row is not one function. Press s, and sort by sym too");
	else if (item->source)
		annotate_branch(self, item);
	else
		listing_page_open(page->browser, item->location->resolved,
				  is_exact || (item->location->inlined && !item->is_as_written));
}

static void zoom_in(struct report_page *self, struct zoom zoom, const char *text)
{
	zoom.text = xstrdup(text);
	vec_push(&self->rows.zooms, zoom);
}

static void zoom(struct page *page, int key)
{
	static const char *const thread_keys[] = { "tid", "pid", "tgid", "comm", NULL };
	struct report_page *self = (struct report_page *)page;
	const struct shown_row *shown = selected_row(self);
	struct zoom wanted = { key == 't'   ? ZOOM_COLUMN
			       : key == 'd' ? ZOOM_BINARY
					    : ZOOM_KERNEL,
			       .key = find_key(self, thread_keys) };

	if (report_rows_unzoom(&self->rows, wanted.kind) || !shown) {
		arrange(self, true);
		return;
	}
	if (key == 't' ? wanted.key == self->rows.report->plan->keys.count
		       : !(selected_traits(self) & (KEY_SHOWS_BINARY | KEY_SHOWS_SYMBOL))) {
		browser_tell(page->browser,
			     shown->row->below_count ? "This row has no %s. Choose one below it"
						     : "These rows do not tell. Press s, and sort by %s too",
			     key == 't' ? "comm" : "dso");
		return;
	}
	wanted.image = (shown->row->item.source ? shown->row->item.source : shown->row->item.location)
			       ->resolved.image;
	zoom_in(self, wanted,
		key == 't'   ? shown->row->cells[wanted.key]
		: key == 'd' ? wanted.image->name
			     : "kernel");
	arrange(self, true);
}

static void zoom_out(struct page *page, int key)
{
	struct report_page *self = (struct report_page *)page;

	if (page->shift && key == KEY_LEFT) {
		page_shift(page, '<');
	} else if (self->rows.zooms.count) {
		report_rows_unzoom(&self->rows, vec_last(&self->rows.zooms)->kind);
		arrange(self, true);
	} else {
		browser_clear_selection(page, key);
	}
}

static void filter_by_text(struct page *page, UNUSED int key)
{
	struct report_page *self = (struct report_page *)page;
	struct buffer text = { 0 };

	if (browser_ask(page->browser, "Only rows with: ", &text)) {
		report_rows_unzoom(&self->rows, ZOOM_TEXT);
		if (text.size)
			zoom_in(self, (struct zoom){ .kind = ZOOM_TEXT }, buffer_string(&text));
		arrange(self, !text.size);
	}
	buffer_deinit(&text);
}

static void limit(struct page *page, UNUSED int key)
{
	struct report_page *self = (struct report_page *)page;
	struct buffer text = { 0 };
	double percent = 0;

	if (browser_ask(page->browser, "Only rows from this percentage up: ", &text)) {
		if (!text.size || text_to_double(buffer_string(&text), &percent))
			self->rows.percent_limit = percent;
		else
			browser_tell(page->browser, "Write a number, such as 0.5");
		arrange(self, true);
	}
	buffer_deinit(&text);
}

/* `keys` is NULL for the usual ones. */
static void sort_by(struct page *page, const char *keys)
{
	struct browser *browser = page->browser;

	if (!browser_check(browser, view_cache_sort(browser->views, keys)))
		return;
	report_rows_unzoom(&((struct report_page *)page)->rows, ZOOM_COLUMN);
	page->selected = 0;
	browser_tell_busy(browser, "Sorting");
	browser_outdate_pages(browser);
}

static void sort(struct page *page, UNUSED int key)
{
	struct buffer keys = { 0 };

	if (browser_ask(page->browser, "Sort by (as in dso,sym or srcline): ", &keys))
		sort_by(page, keys.size ? buffer_string(&keys) : NULL);
	buffer_deinit(&keys);
}

/* The same key again leads back to the first rows, unless those were of its kind. */
static void sort_or_return(struct page *page, int key)
{
	const char *first = page->browser->views->options.sort;
	const char *wanted = key == 'I' ? "inline" : key == 'O' ? "ownline" : "data";
	unsigned trait = sort_keys_traits(wanted) & (KEY_AS_WRITTEN | KEY_NAMES_DATA);

	if (!(((struct report_page *)page)->rows.report->plan->traits & trait))
		sort_by(page, wanted);
	else
		sort_by(page, first && !(sort_keys_traits(first) & trait) ? first : NULL);
}

static void switch_hierarchy(struct page *page, UNUSED int key)
{
	if (!browser_check(page->browser, view_cache_switch_hierarchy(page->browser->views)))
		return;
	page->selected = 0;
	browser_outdate_pages(page->browser);
}

static void switch_event(struct page *page, int key)
{
	const struct report_page *self = (struct report_page *)page;
	size_t count = self->rows.report->tables.count;

	if (count < 2) {
		browser_tell(page->browser, "There is no other event with samples");
		return;
	}
	size_t next = ((size_t)(self->rows.table - self->rows.report->tables.items) +
		       (key == '\t' ? 1 : count - 1)) %
		      count;
	const struct report_table *table = &self->rows.report->tables.items[next];
	page->browser->event = table->events.events[table->main_column]->index;
	page->is_stale = true;
}

static void open_samples(struct page *page, UNUSED int key)
{
	const struct report_page *self = (struct report_page *)page;
	struct sample_wish wish = { 0 };

	if (selected_row(self) &&
	    browser_check(page->browser, sample_wish_for_row(&wish, self->rows.report, self->rows.table,
							     selected_row(self)->index)))
		samples_page_open(page->browser, &wish);
	vec_deinit(&wish.hits);
}

static void open_other(struct page *page, int key)
{
	if (key == 'i')
		text_page_open_header(page->browser);
	else if (key == 'T')
		type_list_open(page->browser, NULL);
	else
		browser_check(page->browser, blocks_page_open(page->browser));
}

static const struct binding bindings[] = {
	{ KEYS('\n', 'a'), "Enter a", "annotate", "annotate the function, or open the type", annotate },
	{ KEYS('+', '-'), "+ -", "chains", "open or close the call chains here, or the rows below", fold },
	{ KEYS('e', 'c', 'E', 'C'), "e c E C", NULL,
	  "expand or collapse all of them: under this row, or everywhere", fold },
	{ KEYS('/'), "/", "filter", "keep the rows that hold a text", filter_by_text },
	{ KEYS('d'), "d", "dso", "zoom into this row's binary, or out again", zoom },
	{ KEYS('t'), "t", "thread", "zoom into this row's thread or command, or out again", zoom },
	{ KEYS('k'), "k", NULL, "zoom into the kernel, or out again", zoom },
	{ KEYS(KEY_LEFT, KEY_ESCAPE), "Left Esc", NULL, "undo the last zoom, filter or selection", zoom_out },
	{ KEYS(KEY_RIGHT), "Right", NULL, "scroll sideways, with every column whole", page_shift },
	{ KEYS('L'), "L", NULL, "leave out the rows under a percentage", limit },
	{ KEYS('T'), "T", "types", "list the hot types", open_other },
	{ KEYS('l'), "l", "timeline", "show the threads through time", timeline_page_open },
	{ KEYS('s'), "s", "sort", "sort by other keys", sort },
	{ KEYS('H'), "H", NULL, "show the keys as a tree, or side by side again", switch_hierarchy },
	{ KEYS('I'), "I", NULL, "list the functions as written, inlined or not; or go back", sort_or_return },
	{ KEYS('O'), "O", NULL, "list your own lines, with what they call in libraries; or go back",
	  sort_or_return },
	{ KEYS('D'), "D", NULL, "list the hot data, by buffer and container; or go back", sort_or_return },
	PAGE_EVENT_BINDING(switch_event),
	{ KEYS('S'), "S", NULL, "list some of this row's samples (--samples)", open_samples },
	{ KEYS('b'), "b", NULL, "list blocks of code by their cycles", open_other },
	{ KEYS('i'), "i", NULL, "show what the recording says of itself", open_other },
	{ KEYS('P'), "P", NULL, "write these rows to perf.hist", page_save },
	{ .act = NULL },
};

static const char *full_name(struct page *page)
{
	struct report_page *self = (struct report_page *)page;
	const struct shown_row *shown = selected_row(self);

	return shown ? item_full_name(&self->rows.report->keys, &shown->row->item, selected_traits(self))
		     : NULL;
}

static const struct page_kind kind = {
	"In the list",
	bindings,
	report_page_write_title,
	report_page_write_row,
	table_page_write_heading,
	table_page_draw,
	recount,
	deinit,
	"perf.hist",
	full_name,
};

void report_page_open(struct browser *browser)
{
	struct report_page *self = browser_push(browser, &kind, sizeof *self);

	((struct page *)self)->hides_heading = browser->hides_headings;
	self->list.indent = 1;
	report_rows_init(&self->rows);
}
