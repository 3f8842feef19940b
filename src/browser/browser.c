#include "browser/browser.h"

#include "render/escape.h"

enum {
	LIVE_MILLISECONDS = 50, /* the recorder's pipe is emptied this often */
	BUSY_MILLISECONDS = 20, /* work in the background is looked at this often */
	IDLE_MILLISECONDS = 500, /* a resize that comes just before the wait is seen after this */
	MESSAGE_ROWS = 6,
};

static struct area whole_screen(void)
{
	return (struct area){ 0, 0, LINES, COLS };
}

struct error *browser_open(struct browser *browser, struct view_cache *views, struct browser_host *host,
			   bool uses_colour)
{
	*browser = (struct browser){ .views = views, .host = host, .is_live = host->refresh != NULL };
	return terminal_open(&browser->terminal, uses_colour);
}

void browser_close(struct browser *browser)
{
	while (browser->pages.count)
		browser_pop(browser);
	vec_deinit(&browser->pages);
	buffer_deinit(&browser->search);
	buffer_deinit(&browser->message);
	terminal_close(&browser->terminal);
	background_job_collect(&browser->advice.job, true);
	buffer_deinit(&browser->advice.text);
	background_job_collect(&browser->why.job, true);
	error_destroy(browser->why.error);
	browser->views->lister.causes.known = NULL;
	background_job_collect(&browser->timing.job, true);
	error_destroy(browser->timing.error);
	timeline_deinit(&browser->timing.timeline);
	selecting_deinit(&browser->selecting);
}

void *browser_push(struct browser *browser, const struct page_kind *kind, size_t size)
{
	struct page *page = xcalloc(1, size);

	*page = (struct page){ .kind = kind, .browser = browser, .is_stale = true };
	vec_push(&browser->pages, page);
	return page;
}

void browser_pop(struct browser *browser)
{
	struct page *page = browser->pages.items[--browser->pages.count];

	if (page->kind->deinit)
		page->kind->deinit(page);
	cells_deinit(&page->cells);
	free(page);
	browser->is_done |= !browser->pages.count;
}

void browser_outdate_pages(struct browser *browser)
{
	vec_for_each (page, &browser->pages)
		(*page)->is_stale = true;
}

/* Pages that are covered are not kept up to date. */
static struct page *top_page(struct browser *browser)
{
	struct page *page = *vec_last(&browser->pages);

	if (page->is_stale && page->kind->recount)
		page->kind->recount(page);
	page->is_stale = false;
	return page;
}

void browser_tell(struct browser *browser, const char *format, ...)
{
	FORMAT_ARGUMENTS(text, format);

	browser->message.size = 0;
	buffer_text(&browser->message, text);
	free(text);
}

void browser_tell_busy(struct browser *browser, const char *work)
{
	struct pen pen = pen_on_row(&browser->terminal, whole_screen(), LINES - 1, SHADE_BAR);

	pen_printf(&pen, STYLE_ACCENT, " %s...", work);
	wrefresh(stdscr);
}

bool browser_check(struct browser *browser, struct error *error)
{
	if (!error)
		return true;
	browser_tell(browser, "%s", error->message);
	error_destroy(error);
	return false;
}

/* Of the work in the background; NULL if there is none. */
static const struct progress *current_work(const struct browser *browser)
{
	const struct background_types *background = &browser->views->background;

	if (browser->timing.job.is_pending)
		return &browser->timing.progress;
	if (browser->advice.job.is_pending)
		return &browser->advice.progress;
	if (background_is_busy(background))
		return &background->progress;
	if (browser->why.job.is_pending)
		return &browser->why.progress;
	return browser->selecting.is_under_way ? &browser->selecting.progress : NULL;
}

void browser_write_progress(const struct browser *browser, struct pen *pen)
{
	const struct progress *work = current_work(browser);
	uint64_t done = work ? work->done : 0, total = work ? work->total : 0;

	pen_printf(pen, STYLE_ACCENT, "  %s...", work ? work->stage : "working");
	if (done < total)
		pen_printf(pen, STYLE_ACCENT, " %.0f%%", percent_of(done, total));
}

static void draw_title(struct browser *browser, struct page *page)
{
	struct pen pen = pen_on_row(&browser->terminal, whole_screen(), 0, SHADE_BAR);

	if (browser->is_live)
		pen_at_end(&pen, STYLE_ACCENT,
			   browser->is_paused	      ? " paused "
			   : browser->host->has_ended ? " ended "
						      : " live ");
	browser_write_selection(browser, &pen);
	pen_space(&pen, 1);
	page->kind->write_title(page, &pen);
}

static void write_hints(struct pen *pen, const struct binding *bindings)
{
	for (const struct binding *binding = bindings; binding->act; binding++) {
		int length = (int)strcspn(binding->label, " ");

		if (binding->hint && length + (int)strlen(binding->hint) + 3 <= pen_room(pen)) {
			pen_printf(pen, STYLE_ACCENT, " %.*s", length, binding->label);
			pen_printf(pen, STYLE_PLAIN, " %s ", binding->hint);
		}
	}
}

static void draw_hints(struct browser *browser, const struct page *page)
{
	struct pen pen = pen_on_row(&browser->terminal, whole_screen(), LINES - 1, SHADE_BAR);
	struct warnings *warnings = browser->views->code->warnings;

	pthread_mutex_lock(&warnings->lock);
	size_t count = warnings->list.count;
	pthread_mutex_unlock(&warnings->lock);
	if (count) {
		char *text = xasprintf(" W %zu warning%s ", count, plural(count));

		pen_at_end(&pen, count > browser->warnings_seen ? STYLE_HOT : STYLE_FAINT, text);
		free(text);
	}
	write_hints(&pen, page_bindings);
	if (browser->is_live)
		write_hints(&pen, live_bindings);
	write_hints(&pen, page->kind->bindings);
}

/* An error names its remedy last, so a long message takes several rows. */
static void draw_message(struct browser *browser)
{
	const char *text = buffer_string(&browser->message);
	struct span rows[MESSAGE_ROWS];
	int count = 0;

	for (; *text && count < MESSAGE_ROWS; text += rows[count++].size)
		rows[count] = (struct span){ (const uint8_t *)text, wrapped_length(text, COLS - 2) };
	for (int i = 0; i < count; i++) {
		struct pen pen = pen_on_row(&browser->terminal, whole_screen(), LINES - count + i, SHADE_BAR);

		pen_space(&pen, 1);
		pen_source(&pen, STYLE_ACCENT, rows[i]);
	}
}

static void draw(struct browser *browser)
{
	struct page *page = top_page(browser);

	werase(stdscr);
	(page->kind->draw ? page->kind->draw : page_draw_rows)(page, (struct area){ 1, 0, LINES - 2, COLS });
	draw_title(browser, page);
	draw_hints(browser, page);
	draw_message(browser);
}

/* True if the screen should be drawn again, if only to show progress. */
static bool catch_up(struct browser *browser, bool is_due)
{
	struct background_types *background = &browser->views->background;
	bool was_busy = current_work(browser), has_changed = background_collect(background, false);

	has_changed |= background_job_collect(&browser->advice.job, false);
	if (background_job_collect(&browser->why.job, false)) {
		browser->views->lister.causes.known = browser->why.sites;
		has_changed = true;
	}
	has_changed |= background_job_collect(&browser->timing.job, false);
	has_changed |= browser_take_selection(browser);
	if (is_due)
		browser->host->refresh(browser->host);
	if (is_due || has_changed)
		browser_outdate_pages(browser);
	return is_due || was_busy;
}

/* With `may_refresh`, KEY_NOTHING tells that there is something new to show. */
static int wait_for_key(struct browser *browser, bool may_refresh)
{
	bool is_live = browser->is_live;
	int key;

	wrefresh(stdscr);
	do {
		bool is_busy = current_work(browser);
		bool is_due = is_live && browser->host->read_live(browser->host) && may_refresh &&
			      !browser->is_paused && !is_busy;
		int wait = is_busy ? BUSY_MILLISECONDS : is_live ? LIVE_MILLISECONDS : IDLE_MILLISECONDS;

		/* Keys come first, or refreshes that take longer than their delay would shut them out. */
		key = terminal_key(is_due ? 0 : wait);
		if (key == KEY_NOTHING && may_refresh && catch_up(browser, is_due))
			break;
	} while (key == KEY_NOTHING);
	browser->is_done |= key == KEY_HUNG_UP;
	return key;
}

static const struct binding *find_binding(const struct binding *bindings, int key)
{
	for (const struct binding *binding = bindings; key && binding->act; binding++)
		for (size_t i = 0; i < ARRAY_SIZE(binding->keys); i++)
			if (binding->keys[i] == key)
				return binding;
	return NULL;
}

void browser_run(struct browser *browser)
{
	while (!browser->is_done) {
		draw(browser);
		int key = wait_for_key(browser, true);
		if (key < 0 || key == KEY_RESIZE)
			continue;

		struct page *page = top_page(browser);
		const struct binding *binding = find_binding(page->kind->bindings, key);
		browser->message.size = 0;
		if (binding || (binding = find_binding(page_bindings, key)) ||
		    (browser->is_live && (binding = find_binding(live_bindings, key))))
			binding->act(page, key);
	}
}

static void edit(struct buffer *line, int key, bool has_unicode)
{
	if (key == KEY_CONTROL('U'))
		line->size = 0;
	else if (key >= ' ' && key <= UINT8_MAX)
		buffer_char(line, (char)key);
	while (key == KEY_BACKSPACE && line->size && (line->data[--line->size] & 0xc0) == 0x80 && has_unicode)
		continue;
}

bool browser_ask(struct browser *browser, const char *question, struct buffer *answer)
{
	struct buffer line = { 0 };
	int key = 0;

	curs_set(1);
	while (key != '\n' && key != KEY_ESCAPE && !browser->is_done) {
		edit(&line, key, browser->terminal.has_unicode);
		draw(browser);
		struct pen pen = pen_on_row(&browser->terminal, whole_screen(), LINES - 1, SHADE_BAR);
		pen_printf(&pen, STYLE_ACCENT, " %s", question);
		pen.to_skip = (int)escaped_width(buffer_string(&line)) + 1 - pen_room(&pen);
		pen_text(&pen, STYLE_PLAIN, line.data);
		wmove(stdscr, pen.row, pen.column);
		key = wait_for_key(browser, false);
	}
	curs_set(0);
	if (key == '\n') {
		answer->size = 0;
		buffer_add(answer, line.data, line.size);
	}
	buffer_deinit(&line);
	return key == '\n';
}

static void draw_menu(struct page *menu, const char *title, struct cells *items)
{
	int height = (int)MIN(menu->row_count, (size_t)MAX(LINES / 2, 1));
	struct area area = { LINES - 1 - height, 0, height, COLS };
	struct terminal *terminal = &menu->browser->terminal;
	struct pen pen = pen_on_row(terminal, area, -1, SHADE_BAR);

	pen_printf(&pen, STYLE_BOLD, " %s", title);
	page_scroll(menu, height);
	for (size_t row = menu->top; row < menu->top + (size_t)height; row++) {
		pen = page_begin_row(menu, area, row, SHADE_NONE);
		pen_printf(&pen, STYLE_PLAIN, " %s", cell_text(items, &items->list.items[row]));
	}
	pen = pen_on_row(terminal, area, height, SHADE_BAR);
	pen_text(&pen, STYLE_PLAIN, " Enter chooses, Esc goes back");
}

const struct cell *browser_choose(struct browser *browser, const char *title, struct cells *items)
{
	size_t count = items->list.count;
	struct page menu = { .browser = browser, .row_count = count };

	while (count > 1 && !browser->is_done) {
		draw(browser);
		draw_menu(&menu, title, items);
		int key = wait_for_key(browser, false);
		if (key == '\n' || key == KEY_RIGHT)
			return &items->list.items[menu.selected];
		if (key == KEY_ESCAPE || key == KEY_LEFT || key == 'q')
			break;
		page_move(&menu, key);
	}
	return count == 1 ? items->list.items : NULL;
}
