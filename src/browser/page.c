#include "browser/page.h"

#include <unistd.h>

#include "browser/browser.h"
#include "browser/text_page.h"
#include "browser/timeline/page.h"
#include "browser/why_page.h"
#include "render/text/lines.h"

enum { SCROLL_MARGIN = 3, SHIFT_STEP = 16, LONGEST_SHIFT = 4096, LONGEST_FILE_NAME = 200 };

void page_scroll(struct page *page, int height)
{
	size_t rows = (size_t)MAX(height, 1), margin = MIN(SCROLL_MARGIN, (rows - 1) / 2);

	page->selected = MIN(page->selected, page->row_count ? page->row_count - 1 : 0);
	page->height = (int)rows;
	if (page->selected < page->top + margin)
		page->top = page->selected - MIN(page->selected, margin);
	else if (page->selected + margin >= page->top + rows)
		page->top = page->selected + margin + 1 - rows;
	page->top = MIN(page->top, page->row_count - MIN(page->row_count, rows));
}

void page_select(struct page *page, size_t row)
{
	size_t height = (size_t)(page->height ? page->height : LINES);

	page->selected = row;
	if (!page->height || row < page->top || row >= page->top + height)
		page->top = row - MIN(row, height / 2 - (height > 3));
}

struct pen page_begin_row(struct page *page, struct area area, size_t row, enum shade shade)
{
	bool is_selected = row == page->selected;
	struct pen pen = pen_on_row(&page->browser->terminal, area, (int)(row - page->top),
				    is_selected ? SHADE_SELECTED : shade);

	pen_glyph(&pen, STYLE_ACCENT, is_selected ? GLYPH_CURSOR : shade ? GLYPH_LINK : GLYPH_SPACE);
	return pen;
}

void page_draw_rows(struct page *page, struct area area)
{
	if (page->kind->write_heading && !page->hides_heading) {
		struct pen pen = pen_on_row(&page->browser->terminal, area, 0, SHADE_NONE);

		pen_space(&pen, 1);
		pen.to_skip = page->shift;
		page->kind->write_heading(page, &pen);
		area.top++;
		area.height--;
	}
	page_scroll(page, area.height);
	for (size_t row = page->top; row < page->row_count && (int)(row - page->top) < area.height; row++) {
		struct pen pen = page_begin_row(page, area, row, SHADE_NONE);

		pen.to_skip = page->shift;
		pen.is_scrolled = page->shift;
		page->kind->write_row(page, &pen, row);
	}
}

void page_move(struct page *page, int key)
{
	size_t step = key == KEY_UP || key == KEY_DOWN	  ? 1
		      : key == KEY_HOME || key == KEY_END ? page->row_count
							  : (size_t)page->height;

	if (key == KEY_UP || key == KEY_PPAGE || key == KEY_HOME) {
		page->selected -= MIN(page->selected, step);
		page->top -= step > 1 ? MIN(page->top, step) : 0;
	} else if (key == KEY_DOWN || key == KEY_NPAGE || key == ' ' || key == KEY_END) {
		page->selected += step;
		page->top += step > 1 ? step : 0;
	}
	page_scroll(page, page->height);
}

void page_shift(struct page *page, int key)
{
	page->shift =
		key == '<' ? MAX(page->shift - SHIFT_STEP, 0) : MIN(page->shift + SHIFT_STEP, LONGEST_SHIFT);
}

int page_ask_search(struct page *page, int key)
{
	struct browser *browser = page->browser;

	if ((key == '/' || key == '?' || !browser->search.size) &&
	    (!browser_ask(browser, "Search: ", &browser->search) || !browser->search.size))
		return 0;
	return key == 'N' || key == '?' ? -1 : 1;
}

void page_search(struct page *page, int key)
{
	int direction = page_ask_search(page, key);
	const char *wanted = buffer_string(&page->browser->search);
	struct buffer text = { 0 };
	size_t row = page->selected, tried = 0;

	if (!direction)
		return;
	for (; tried < page->row_count; tried++, text.size = 0) {
		struct pen pen = pen_on_buffer(&page->browser->terminal, &text);

		row = (row + page->row_count + direction) % page->row_count;
		page->kind->write_row(page, &pen, row);
		if (strcasestr(buffer_string(&text), wanted))
			break;
	}
	if (tried < page->row_count)
		page_select(page, row);
	else
		browser_tell(page->browser, "Not found: %s", wanted);
	buffer_deinit(&text);
}

void page_switch_event(struct page *page, int key)
{
	struct browser *browser = page->browser;
	const struct profile *profile = browser->views->profile;
	size_t count = profile->event_count, event = browser->event;

	do
		event = (event + (key == KEY_BTAB ? count - 1 : 1)) % count;
	while (event != browser->event && !profile->events[event].total.samples);
	if (event == browser->event)
		browser_tell(browser, "There is no other event with samples");
	browser->event = event;
	browser_outdate_pages(browser);
}

/* A name from a binary must not choose the folder, nor take the place of a file that is there. */
static char *unused_path(const char *name)
{
	char *stem = xstrdup(name + (strlen(name) - MIN(strlen(name), LONGEST_FILE_NAME)));

	for (char *at = stem; *at; at++)
		if (*at == '/' || (unsigned char)*at <= ' ' || (at == stem && strchr(".-", *at)))
			*at = '_';
	char *path = xstrdup(stem);
	for (unsigned number = 1; access(path, F_OK) == 0; number++) {
		free(path);
		path = xasprintf("%s.%u", stem, number);
	}
	free(stem);
	return path;
}

static void save_as(struct page *page, const char *name)
{
	struct buffer text = { 0 };
	struct pen pen = pen_on_buffer(&page->browser->terminal, &text);
	char *path = unused_path(name);

	page->kind->write_title(page, &pen);
	browser_write_selection(page->browser, &pen);
	print_line_end(&text);
	if (page->kind->write_heading) {
		page->kind->write_heading(page, &pen);
		print_line_end(&text);
	}
	for (size_t row = 0; row < page->row_count; row++) {
		pen.column = 0;
		page->kind->write_row(page, &pen, row);
		print_line_end(&text);
	}
	/* The file's mode goes by those that were read, which a background job may be adding to. */
	if (background_collect(&page->browser->views->background, true))
		browser_outdate_pages(page->browser);
	if (browser_check(page->browser,
			  page->browser->host->save(page->browser->host->context, path, &text)))
		browser_tell(page->browser, "Written to %s", path);
	free(path);
	buffer_deinit(&text);
}

void page_save(struct page *page, UNUSED int key)
{
	save_as(page, page->kind->file_name);
}

void page_save_annotation(struct page *page, const char *subject)
{
	char *name = xasprintf("%s.annotation", subject);

	save_as(page, name);
	free(name);
}

static void go_back(struct page *page, int key)
{
	if (key == KEY_LEFT && page->shift)
		page_shift(page, '<');
	else if (key == 'q' || page->browser->pages.count > 1)
		browser_pop(page->browser);
}

static void quit(struct page *page, UNUSED int key)
{
	page->browser->is_done = true;
}

static void redraw(UNUSED struct page *page, UNUSED int key)
{
	clearok(curscr, true);
}

static void show_full_name(struct page *page, UNUSED int key)
{
	const char *name = page->kind->full_name ? page->kind->full_name(page) : NULL;

	if (name)
		text_page_open(page->browser, "Full name", name);
	else
		browser_tell(page->browser, "There is no type here to spell out");
}

const struct binding page_bindings[] = {
	{ KEYS(KEY_UP, KEY_DOWN), "Up Down", NULL, "move by a row", page_move },
	{ KEYS(KEY_PPAGE, KEY_NPAGE, ' '), "PgUp PgDn Space", NULL, "move by a screen", page_move },
	{ KEYS(KEY_HOME, KEY_END), "Home End", NULL, "go to the first or the last row", page_move },
	{ KEYS('<', '>'), "< >", NULL, "scroll sideways", page_shift },
	{ KEYS(KEY_LEFT, KEY_ESCAPE, KEY_BACKSPACE), "Left Esc", NULL, "go back", go_back },
	{ KEYS('F'), "F", NULL, "show the full name of this row's type or function", show_full_name },
	{ KEYS('W'), "W", NULL, "show the warnings", text_page_open_warnings },
	{ KEYS(KEY_CONTROL('L')), "Ctrl-L", NULL, "draw the screen again", redraw },
	{ KEYS('h', '?', KEY_F(1)), "h F1", "help", "show these keys", text_page_open_help },
	{ KEYS('w'), "w", "why", "say why the hot code is slow, and what to change", why_page_open },
	{ KEYS('l'), "l", NULL, "show the timeline, to select a range, threads or states",
	  timeline_page_open },
	{ KEYS('X'), "X", NULL, "clear that selection", browser_clear_selection },
	{ KEYS('q'), "q", NULL, "close this page; from the first one, quit", go_back },
	{ KEYS('Q'), "Q Ctrl-C", NULL, "quit", quit },
	{ .act = NULL },
};

static void switch_pause(struct page *page, UNUSED int key)
{
	page->browser->is_paused ^= true;
}

static void switch_fading(struct page *page, UNUSED int key)
{
	struct browser_host *host = page->browser->host;

	host->forgets ^= true;
	browser_tell(page->browser, host->forgets ? "Each refresh starts afresh" : "Old samples fade");
}

const struct binding live_bindings[] = {
	{ KEYS('f'), "f", "pause", "stop refreshing, or go on; samples are still counted", switch_pause },
	{ KEYS('z'), "z", NULL, "forget old samples at each refresh, or let them fade", switch_fading },
	{ .act = NULL },
};
