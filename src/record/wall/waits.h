/*
 * Watches traced threads wait. A blocked thread is never stopped, since no call is left and entered again
 * without a trace. /proc tells its call, and its stack is read as it lies; the count of its time slices then
 * shows whether it has moved meanwhile. One that has not run since the last look costs only that count.
 */
#pragma once

#include "record/deep/live_unwinder.h"
#include "record/ptrace/threads.h"

struct wait_watcher {
	struct mappings *mappings;
	struct live_unwinder *unwinder;
	struct traced_threads *threads;
	uint64_t pause; /* see waits_begin_tick() */
	uint64_t woken_at; /* the sampler's last waking: no stop that it has yet to see is older */

	/* Private: how many waits with a holder were looked at again, in this tick and in the last. */
	size_t held_waits, held_before;
};

/* A thread's life is divided from `time` on. `usage` is what it had then. */
void waits_begin_life(struct traced_thread *thread, uint64_t time, struct task_usage usage);

/* `pause` is the recent time between ticks. */
void waits_begin_tick(struct wait_watcher *watcher, uint64_t pause);

/* At a tick. Returns whether the thread is blocked. */
bool waits_look(struct wait_watcher *watcher, struct traced_thread *thread, struct task_usage usage);

/* At any stop, first of all. Returns since when the thread was blocked, if it has come straight from that. */
uint64_t waits_note_stop(struct wait_watcher *watcher, struct traced_thread *thread, bool was_asked_for);

/* Where a stopped thread is. */
void waits_note_place(struct wait_watcher *watcher, struct traced_thread *thread, const uint64_t *chain,
		      size_t depth);

/* Just before a stopped thread goes on. */
void waits_note_resuming(struct traced_thread *thread);

/* Writes the waits that have ended. */
void waits_settle(struct wait_watcher *watcher, struct traced_thread *thread);

/*
 * For a thread that is about to end. When a process ends with thousands of blocked threads, it takes long to
 * get round to each. Their lives then end when that began, and this returns true.
 */
bool waits_date_end_back(const struct wait_watcher *watcher, struct traced_thread *thread);

/* Writes all up to now, as before the thread's end or an exec. */
void waits_end_life(struct wait_watcher *watcher, struct traced_thread *thread, struct task_usage usage);
