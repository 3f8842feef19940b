#include "browser/selection.h"

#include "browser/why_page.h"

void selection_copy(struct sample_selection *to, const struct sample_selection *from)
{
	vec_deinit(&to->tids);
	*to = (struct sample_selection){ from->time, .states = from->states, .hides_idle = from->hides_idle };
	vec_for_each (tid, &from->tids)
		vec_push(&to->tids, *tid);
}

static struct buffer *next_item(struct buffer *out, size_t start)
{
	buffer_text(out, out->size > start ? ", " : "");
	return out;
}

void word_selection(struct buffer *out, const struct sample_selection *selection, uint64_t origin)
{
	size_t start = out->size;

	if (selection->time.end) {
		word_exact_time(out, selection->time.start - origin);
		buffer_text(out, " to ");
		word_exact_time(out, selection->time.end - origin);
	}
	if (selection->tids.count == 1)
		buffer_printf(next_item(out, start), "thread %d", (int32_t)*selection->tids.items);
	else if (selection->tids.count)
		buffer_printf(next_item(out, start), "%zu threads", selection->tids.count);
	for (enum thread_state_kind state = 0; state < STATE_COUNT; state++)
		if (selection->states & BIT(state))
			buffer_text(next_item(out, start), state_name(state));
	if (selection->hides_idle)
		buffer_text(next_item(out, start), "no idle waits");
}

static void count(void *context)
{
	struct browser *browser = context;
	struct selecting *selecting = &browser->selecting;

	selecting->error = browser->host->count_selection(browser->host->context, &selecting->wanted,
							  &selecting->progress);
}

bool browser_select(struct browser *browser, const struct sample_selection *selection)
{
	struct selecting *selecting = &browser->selecting;

	if (selecting->is_under_way) {
		browser_tell(browser, "The last selection is still being counted");
		return false;
	}
	selection_copy(&selecting->wanted, selection);
	selecting->is_under_way = true;
	progress_begin(&selecting->progress, "reading the recording", 0);
	if (selection_is_narrow(selection))
		background_job_start(&selecting->job, count, browser);
	return true;
}

/* Findings and advice are of one selection, and are sought again for the next. */
static void show_wanted(struct browser *browser)
{
	bool had_findings = browser->why.was_asked_for;

	error_destroy(browser->why.error);
	browser->why = (struct explaining){ 0 };
	browser->views->lister.causes.known = NULL;
	browser->advice.was_asked_for = false;
	selection_copy(&browser->selecting.shown, &browser->selecting.wanted);
	browser->host->show_selection(browser->host->context, &browser->selecting.shown);
	if (had_findings)
		browser_seek_findings(browser);
}

bool browser_take_selection(struct browser *browser)
{
	struct selecting *selecting = &browser->selecting;

	background_job_collect(&selecting->job, false);
	if (!selecting->is_under_way || selecting->job.is_pending || browser->why.job.is_pending ||
	    browser->advice.job.is_pending || background_is_busy(&browser->views->background))
		return false;
	bool is_counted = browser_check(browser, selecting->error);
	selecting->error = NULL;
	selecting->is_under_way = false;
	if (is_counted)
		show_wanted(browser);
	return is_counted;
}

void browser_clear_selection(struct page *page, UNUSED int key)
{
	if (selection_is_narrow(&page->browser->selecting.shown) || page->browser->selecting.is_under_way)
		browser_select(page->browser, &(struct sample_selection){ 0 });
}

void browser_write_selection(const struct browser *browser, struct pen *pen)
{
	const struct selecting *selecting = &browser->selecting;
	uint64_t done = selecting->progress.done, total = selecting->progress.total;
	struct buffer text = { 0 };

	if (selecting->is_under_way) {
		buffer_text(&text, " counting anew... ");
		if (done < total)
			buffer_printf(&text, "%.0f%% ", percent_of(done, total));
	} else if (selection_is_narrow(&selecting->shown)) {
		buffer_text(&text, " [");
		word_selection(&text, &selecting->shown, timeline_start(&browser->timing.timeline));
		buffer_text(&text, pen->copy ? "]" : "] X clears ");
	}
	if (pen->copy)
		pen_text(pen, STYLE_ACCENT, buffer_string(&text));
	else
		pen_at_end(pen, STYLE_ACCENT, buffer_string(&text));
	buffer_deinit(&text);
}

void selecting_deinit(struct selecting *selecting)
{
	background_job_collect(&selecting->job, true);
	error_destroy(selecting->error);
	vec_deinit(&selecting->shown.tids);
	vec_deinit(&selecting->wanted.tids);
}
