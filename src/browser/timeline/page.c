#include "browser/timeline/page.h"

#include "base/text.h"
#include "browser/timeline/draw.h"

enum { COLUMNS_IN_A_LEAP = 10, FEWEST_SHOWN = 8 /* slices */ };

/* To keep the times just in case would slow down the first screen for everyone. */
static void read_timeline(void *context)
{
	struct browser *browser = context;
	struct timing *timing = &browser->timing;

	timing->error =
		browser->host->read_timeline(browser->host->context, &timing->timeline, &timing->progress);
}

static bool has_event(const struct lane *lane, uint32_t event)
{
	vec_for_each (piece, &lane->pieces)
		if (piece->event == event)
			return true;
	return false;
}

static void recount(struct page *page)
{
	struct timeline_page *self = (struct timeline_page *)page;
	const struct timing *timing = &page->browser->timing;

	if (timing->job.is_pending || timing->error)
		return;
	if (!self->timeline) {
		self->timeline = &timing->timeline;
		self->window.end = self->timeline->slice_count;
		if (self->marked.time.end)
			self->cursor = (self->marked.time.start - timeline_start(self->timeline)) /
				       self->timeline->quantum;
	}
	self->lanes.count = 0;
	vec_for_each (lane, &self->timeline->lanes)
		if (has_event(lane, page->browser->event))
			vec_push(&self->lanes, lane);
	page->row_count = self->lanes.count + 1;
}

static void deinit(struct page *page)
{
	vec_deinit(&((struct timeline_page *)page)->lanes);
	vec_deinit(&((struct timeline_page *)page)->marked.tids);
}

/* Shows so many slices, with the cursor `before` of them from the left if that can be. */
static void place_window(struct timeline_page *self, uint64_t count, uint64_t before)
{
	uint64_t start = MIN(self->cursor - MIN(self->cursor, before), self->timeline->slice_count - count);

	self->window = (struct range){ start, start + count };
}

static void mark_to_cursor(struct timeline_page *self)
{
	struct range column = timeline_page_column(self, self->cursor);
	uint64_t origin = timeline_start(self->timeline), quantum = self->timeline->quantum;

	self->marked.time = (struct range){ origin + MIN(self->anchor.start, column.start) * quantum,
					    origin + MAX(self->anchor.end, column.end) * quantum };
}

static void move_cursor(struct page *page, int key)
{
	struct timeline_page *self = (struct timeline_page *)page;
	uint64_t shown = self->window.end - self->window.start;
	bool goes_back = key == KEY_LEFT || key == '<';

	for (int i = 0; shown && i < (key == '<' || key == '>' ? COLUMNS_IN_A_LEAP : 1); i++) {
		struct range column = timeline_page_column(self, self->cursor);

		if (goes_back ? !column.start : column.end == self->timeline->slice_count)
			break;
		self->cursor = goes_back ? column.start - 1 : column.end;
		if (!range_contains(self->window, self->cursor))
			place_window(self, shown, shown / 2);
	}
	if (self->is_marking)
		mark_to_cursor(self);
}

static void zoom(struct page *page, int key)
{
	struct timeline_page *self = (struct timeline_page *)page;
	uint64_t shown = self->window.end - self->window.start;

	if (!shown)
		return;
	shown = key == '-' ? shown * 2 : MAX((shown + 1) / 2, FEWEST_SHOWN);
	shown = MIN(shown, self->timeline->slice_count);
	place_window(self, shown, shown / 2);
}

static void mark_range(struct page *page, UNUSED int key)
{
	struct timeline_page *self = (struct timeline_page *)page;

	if (!self->window.end)
		return;
	self->is_marking ^= true;
	if (self->is_marking) {
		self->anchor = timeline_page_column(self, self->cursor);
		mark_to_cursor(self);
	}
}

static int by_tid(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Space is for one thread, and `a` for all of its name. */
static void mark_threads(struct page *page, int key)
{
	struct timeline_page *self = (struct timeline_page *)page;
	const struct lane *chosen = timeline_page_lane(self, page->selected);
	__typeof__(self->marked.tids) tids = { 0 };

	for (size_t i = 0; chosen && i < self->timeline->lanes.count; i++) {
		const struct lane *lane = &self->timeline->lanes.items[i];
		bool is_meant = lane == chosen || (key == 'a' && text_equal(lane->name, chosen->name));

		if (is_meant ? !timeline_page_has_marked(self, chosen) : timeline_page_has_marked(self, lane))
			vec_push(&tids, lane->tid);
	}
	vec_sort(&tids, by_tid);
	vec_deinit(&self->marked.tids);
	self->marked.tids = tids;
}

static void mark_states(struct page *page, int key)
{
	struct timeline_page *self = (struct timeline_page *)page;
	unsigned *states = &self->marked.states;

	if (!page->browser->views->profile->recording.header->wall)
		browser_tell(page->browser, "Samples have no states. Start again with --wall");
	else if (key == 'i')
		self->marked.hides_idle ^= true;
	else
		*states = (*states ? *states << 1 : 1) % BIT(STATE_COUNT);
}

static void unmark(struct page *page, int key)
{
	struct timeline_page *self = (struct timeline_page *)page;

	selection_copy(&self->marked, &(struct sample_selection){ 0 });
	self->is_marking = false;
	browser_clear_selection(page, key);
}

/* With nothing marked, the thread under the cursor is meant. */
static void apply(struct page *page, UNUSED int key)
{
	struct timeline_page *self = (struct timeline_page *)page;

	if (!self->timeline)
		return;
	if (!selection_is_narrow(&self->marked))
		mark_threads(page, ' ');
	if (browser_select(page->browser, &self->marked))
		browser_pop(page->browser);
}

static void close_page(struct page *page, UNUSED int key)
{
	browser_pop(page->browser);
}

static const struct binding bindings[] = {
	{ KEYS('\n'), "Enter", "select", "show only what is marked, or else this thread, on all pages",
	  apply },
	{ KEYS('m'), "m", "range", "begin a range at the cursor, or end it", mark_range },
	{ KEYS(' '), "Space", "thread", "mark this thread, or no longer", mark_threads },
	{ KEYS('a'), "a", NULL, "the same for all threads of its name", mark_threads },
	{ KEYS(KEY_LEFT, KEY_RIGHT, '<', '>'), "Left Right < >", NULL,
	  "move the cursor, by one column or ten", move_cursor },
	{ KEYS('+', '=', '-'), "+ -", "zoom", "zoom in at the cursor, or out", zoom },
	{ KEYS('s'), "s", "state", "with --wall, keep one state after another", mark_states },
	{ KEYS('i'), "i", "idle", "with --wall, leave out idle waits, or count them", mark_states },
	{ KEYS('X'), "X", "clear", "take away all marks, and show the whole recording", unmark },
	PAGE_SEARCH_BINDING(page_search),
	PAGE_EVENT_BINDING(page_switch_event),
	{ KEYS('P'), "P", NULL, "write the lanes to perf.timeline", page_save },
	{ KEYS('l'), "l", NULL, "close this page", close_page },
	{ .act = NULL },
};

static const struct page_kind kind = {
	"In the timeline",
	bindings,
	timeline_page_write_title,
	timeline_page_write_row,
	timeline_page_write_heading,
	timeline_page_draw,
	recount,
	deinit,
	.file_name = "perf.timeline",
};

void timeline_page_open(struct page *page, UNUSED int key)
{
	struct browser *browser = page->browser;
	struct timing *timing = &browser->timing;

	if (!browser_check(browser, browser->host->check_rereading(browser->host->context, "the timeline",
								   "hotlens run")))
		return;
	if (!timing->was_asked_for) {
		timing->was_asked_for = true;
		progress_begin(&timing->progress, "reading the recording", 0);
		background_job_start(&timing->job, read_timeline, browser);
	}
	struct timeline_page *self = browser_push(browser, &kind, sizeof *self);
	selection_copy(&self->marked, &browser->selecting.shown);
}
