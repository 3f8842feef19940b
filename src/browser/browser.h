/*
 * The terminal browser: a stack of pages, of which the top one is shown. Pages draw the view cache's views
 * and count nothing. With a live profile the views are made again at each refresh, and work from the
 * background comes in between keys; but neither happens while a question is open, so an action may hold on to
 * them across one.
 */
#pragma once

#include "browser/selection.h"
#include "profile/picked.h"
#include "view/cache.h"
#include "view/layout/layout_view.h"
#include "view/listing/cells.h"
#include "view/timeline.h"
#include "view/why/why_view.h"

/* How listings are shown. As in perf, a change holds for all of them. */
struct listing_settings {
	struct listing_style style;
	enum choice is_split; /* source and assembly side by side; unless chosen, where there is room */
	bool folds_cold, hides_source, hides_arrows;
	bool shows_offsets, shows_jump_counts;
};

/* The last layout advice that was asked for. It is made in the background, and may outlive its page. */
struct advising {
	struct background_job job;
	struct progress progress;
	const struct data_type *type; /* NULL for all */
	bool was_asked_for;
	struct buffer text;
};

/* The findings. They are sought once a selection, in the background; all but the first two members are then
 * the job's. */
struct explaining {
	struct background_job job;
	bool was_asked_for;
	struct progress progress;
	struct error *error;
	const struct why_view *view; /* these two are the host's, and have a code store of their own */
	const struct cause_sites *sites;
};

/* The timeline, of all that the command line let through. It is read once, in the background. */
struct timing {
	struct background_job job;
	bool was_asked_for;
	struct progress progress;
	struct error *error;
	struct timeline timeline;
};

/* What the browser cannot do with views alone, and asks of the command that opened it. */
struct browser_host {
	void *context;
	struct error *(*save)(void *context, const char *path, const struct buffer *text);

	/*
	 * The next five read the recording again, unless the first says why they cannot; all but the last in
	 * the background.
	 */
	struct error *(*check_rereading)(void *context, const char *purpose, const char *recorder);
	void (*advise)(void *context, const struct layout_options *options, struct progress *progress,
		       struct buffer *text);
	void (*explain)(void *context, struct explaining *why);
	struct error *(*read_timeline)(void *context, struct timeline *timeline, struct progress *progress);
	struct error *(*count_selection)(void *context, const struct sample_selection *selection,
					 struct progress *progress);
	struct error *(*pick_samples)(void *context, const struct sample_wish *wish,
				      struct picked_samples *picked);

	/*
	 * Gives the views the profile that was last counted, or the whole. `selection` lasts until
	 * the next.
	 */
	void (*show_selection)(void *context, const struct sample_selection *selection);

	/* NULL unless the profile is live. The first is called often, and says if the second is due. */
	bool (*read_live)(struct browser_host *host);
	void (*refresh)(struct browser_host *host);
	bool forgets; /* a refresh drops the old samples, which would otherwise fade */
	bool has_ended;
	bool explains_listings; /* opening one is reason enough to seek the findings */
};

struct browser {
	struct terminal terminal;
	struct view_cache *views;
	struct browser_host *host;
	bool is_live;
	bool hides_headings; /* of the report's columns */
	uint32_t event; /* the one that is shown; of a group, any */
	VEC(struct page *) pages;
	struct listing_settings listing;
	struct buffer search; /* the last one */
	struct advising advice;
	struct explaining why;
	struct timing timing;
	struct selecting selecting;
	size_t warnings_seen;
	bool is_done, is_paused;

	/* Private. */
	struct buffer message;
};

/* Takes over the terminal. Push at least one page, run, and close. If it fails, do not close. */
MUST_USE struct error *browser_open(struct browser *browser, struct view_cache *views,
				    struct browser_host *host, bool uses_colour);
void browser_run(struct browser *browser);
void browser_close(struct browser *browser);

/* A zeroed page of `size` bytes, on top. It is recounted before it is drawn. */
void *browser_push(struct browser *browser, const struct page_kind *kind, size_t size);
void browser_pop(struct browser *browser);

/* The view cache's views have changed. */
void browser_outdate_pages(struct browser *browser);

/* A message on the bottom line, until the next key. */
PRINTF_LIKE(2, 3) void browser_tell(struct browser *browser, const char *format, ...);

/* Says at once what the user is about to wait for. */
void browser_tell_busy(struct browser *browser, const char *work);

/* For the title of a page that waits for work in the background. */
void browser_write_progress(const struct browser *browser, struct pen *pen);

/* True if there is no error; one that there is is told and destroyed. */
bool browser_check(struct browser *browser, struct error *error);

/* Reads a line. False, with `answer` as it was, if the user gives up. */
bool browser_ask(struct browser *browser, const char *question, struct buffer *answer);

/* A menu with a row for each cell. NULL if the user gives up. A single item is chosen without asking. */
const struct cell *browser_choose(struct browser *browser, const char *title, struct cells *items);
