#include "browser/why_page.h"

#include "browser/listing/page.h"

enum { INDENT = 9 };

/* A row of the screen. All those of a finding lead to its code. */
struct finding_row {
	const struct why_row *row; /* NULL for a heading or a note */
	enum { SHOWS_TEXT, SHOWS_TITLE, SHOWS_SOURCE } shows;
	enum style style;
	struct span text;
};

struct why_page {
	struct page page;
	VEC(struct finding_row) rows;
	int width; /* that the rows were broken for */
};

/*
 * The search needs whole stacks and the bursts. To keep those just in case would slow down the first screen
 * for everyone, so the recording is read a second time.
 */
static void explain(void *context)
{
	struct browser *browser = context;

	browser->host->explain(browser->host->context, &browser->why);
}

void browser_seek_findings(struct browser *browser)
{
	struct explaining *why = &browser->why;

	if (why->was_asked_for)
		return;
	why->was_asked_for = true;
	progress_begin(&why->progress, "reading the recording", 0);
	background_job_start(&why->job, explain, browser);
}

static void add_text(struct why_page *self, const struct why_row *row, enum style style, const char *text)
{
	do {
		size_t length = *text ? wrapped_length(text, self->width - 2 - (row ? INDENT : 0)) : 0;

		vec_push(&self->rows,
			 (struct finding_row){ row, SHOWS_TEXT, style, { (const uint8_t *)text, length } });
		text += length;
	} while (*text);
}

static void add_findings(struct why_page *self, const why_rows *rows)
{
	vec_for_each (row, rows) {
		vec_push(&self->rows, (struct finding_row){ row, .shows = SHOWS_TITLE });
		if (row->source)
			vec_push(&self->rows, (struct finding_row){ row,
								    SHOWS_SOURCE,
								    STYLE_SOURCE,
								    { (const uint8_t *)row->source,
								      strlen(row->source) } });
		add_text(self, row, STYLE_PLAIN, row->evidence);
		add_text(self, row, STYLE_NOTE, row->remedy);
		add_text(self, NULL, STYLE_PLAIN, "");
	}
}

static void add_view(struct why_page *self, const struct why_view *view)
{
	add_findings(self, &view->rows);
	if (!view->rows.count) {
		add_text(self, NULL, STYLE_PLAIN, "No finding.");
		add_text(self, NULL, STYLE_PLAIN, "");
	}
	if (view->undecided.count)
		add_text(self, NULL, STYLE_BOLD, "Undecided");
	add_findings(self, &view->undecided);
	vec_for_each (note, &view->notes)
		add_text(self, NULL, STYLE_FAINT, *note);
}

static void recount(struct page *page)
{
	struct why_page *self = (struct why_page *)page;
	const struct explaining *why = &page->browser->why;

	self->width = COLS;
	self->rows.count = 0;
	if (!why->job.is_pending && why->error)
		add_text(self, NULL, STYLE_PLAIN, why->error->message);
	else if (!why->job.is_pending)
		add_view(self, why->view);
	page->row_count = self->rows.count;
	page->selected = MIN(page->selected, page->row_count ? page->row_count - 1 : 0);
}

static void write_title(struct page *page, struct pen *pen)
{
	const struct explaining *why = &page->browser->why;

	pen_text(pen, STYLE_BOLD, "Why");
	if (why->job.is_pending)
		browser_write_progress(page->browser, pen);
	else if (!why->error)
		pen_printf(pen, STYLE_PLAIN, "  %s", why->view->heading);
}

static void write_row(struct page *page, struct pen *pen, size_t index)
{
	const struct finding_row *row = &((struct why_page *)page)->rows.items[index];

	if (row->shows == SHOWS_TITLE) {
		why_title_cells(&page->cells, row->row);
		pen_cells(pen, &page->cells);
		return;
	}
	pen_space(pen, row->row ? INDENT : 0);
	if (row->shows == SHOWS_SOURCE)
		pen_text(pen, row->style, "| ");
	pen_source(pen, row->style, row->text);
}

static void draw(struct page *page, struct area area)
{
	if (((struct why_page *)page)->width != COLS)
		recount(page);
	page_draw_rows(page, area);
}

static void deinit(struct page *page)
{
	vec_deinit(&((struct why_page *)page)->rows);
}

static void annotate(struct page *page, UNUSED int key)
{
	struct browser *browser = page->browser;
	const struct why_row *row =
		page->row_count ? ((struct why_page *)page)->rows.items[page->selected].row : NULL;

	if (!row) {
		browser_tell(browser, "There is no finding here");
		return;
	}
	struct resolved_address at = code_counterpart(browser->views->code, row->finding->at);
	uint32_t event = browser->why.view->findings.event->index;
	if (!at.image || event >= browser->views->profile->event_count) {
		browser_tell(browser, "The recording has changed since it was opened. Open it again");
		return;
	}
	browser->event = event;
	browser_outdate_pages(browser);
	listing_page_open(browser, at, row->finding->placing < PLACE_IN_FUNCTION);
}

static void go_to_finding(struct page *page, int key)
{
	const struct why_page *self = (struct why_page *)page;
	size_t count = page->row_count, row = page->selected;

	for (size_t tried = 0; tried < count; tried++) {
		row = (row + (key == KEY_BTAB ? count - 1 : 1)) % count;
		if (self->rows.items[row].shows == SHOWS_TITLE) {
			page_select(page, row);
			return;
		}
	}
}

static void close_page(struct page *page, UNUSED int key)
{
	browser_pop(page->browser);
}

static const struct binding bindings[] = {
	{ KEYS('\n', 'a', KEY_RIGHT), "Enter a", "annotate",
	  "annotate the function, at this finding's instruction or call", annotate },
	{ KEYS('\t', KEY_BTAB), "Tab Shift-Tab", "next", "go to the next finding, or the one before",
	  go_to_finding },
	PAGE_SEARCH_BINDING(page_search),
	{ KEYS('P'), "P", NULL, "write the findings to perf.why", page_save },
	{ KEYS('w'), "w", NULL, "close this page", close_page },
	{ .act = NULL },
};

static const struct page_kind kind = {
	"Among the findings",	bindings, write_title, write_row, NULL, draw, recount, deinit,
	.file_name = "perf.why"
};

void why_page_open(struct page *page, UNUSED int key)
{
	struct browser *browser = page->browser;

	if (!browser_check(browser,
			   browser->host->check_rereading(browser->host->context, "the search for causes",
							  "hotlens run --deep")))
		return;
	browser_seek_findings(browser);
	browser_push(browser, &kind, sizeof(struct why_page));
}
