/*
 * With --wall a source delivers stretches in place of the recorded samples. A stretch is a sample of the
 * event WALL_EVENT_NAME, which `is_wall`: from its `time` on, for its `period` in nanoseconds, its thread was
 * in one state and in one place. The stretches of a thread do not overlap, and fill its life. They come in no
 * order.
 */
#pragma once

#include "perfdata/records/wait.h"

#define WALL_EVENT_NAME "wall-clock"

/* Ordinary samples are all STATE_RUNNING. */
enum thread_state_kind {
	STATE_RUNNING,
	STATE_RUNNABLE,
	STATE_SLEEP,
	STATE_LOCK,
	STATE_IO,
	STATE_OTHER,
	STATE_COUNT
};

static inline const char *state_name(enum thread_state_kind state)
{
	static const char *const names[STATE_COUNT] = {
		"running", "runnable", "sleep", "lock", "io", "other"
	};

	return names[state];
}

/* What a located sample has if it is a stretch. It is zero for any other. */
struct wall_stretch {
	uint64_t wait; /* for profile_wait_site(), once all is counted; 0 unless the thread was blocked */
	uint16_t state; /* enum thread_state_kind */
	bool is_untimed; /* the recording has only a sum of such, and `time` says nothing */
};
