/*
 * The part of the recording that all pages are of. It is counted in the background, from a reading of its
 * own, and its profile takes the place of the one before when no other job needs that any more.
 */
#pragma once

#include "base/threads/background_job.h"
#include "base/threads/progress.h"
#include "base/vec.h"
#include "browser/page.h"

/* Zeroed, it is everything that the command line let through. */
struct sample_selection {
	struct range time; /* in nanoseconds, without its end */
	VEC(uint32_t) tids; /* in order */
	unsigned states; /* a set of enum thread_state_kind */
	bool hides_idle;
};

static inline bool selection_is_narrow(const struct sample_selection *selection)
{
	return selection->time.end || selection->tids.count || selection->states || selection->hides_idle;
}

void selection_copy(struct sample_selection *to, const struct sample_selection *from);

/* "1 s to 1.2 s, thread 4711, lock". Times count from `origin`. */
void word_selection(struct buffer *out, const struct sample_selection *selection, uint64_t origin);

struct selecting {
	struct sample_selection shown, wanted;
	struct background_job job;
	struct progress progress;
	struct error *error; /* the job's */
	bool is_under_way; /* `wanted` is being counted, or waits for its turn */
};

/* Starts to count a copy of `selection`. False, and says why, if that cannot be. */
bool browser_select(struct browser *browser, const struct sample_selection *selection);

/* Shows what has been counted, if no job is in the way. True if it did. */
bool browser_take_selection(struct browser *browser);

/* The action of a key. */
void browser_clear_selection(struct page *page, int key);

/* At the end of a title. It writes nothing for the whole recording. */
void browser_write_selection(const struct browser *browser, struct pen *pen);

void selecting_deinit(struct selecting *selecting);
