/*
 * Follows each thread through a recording's records, in time order, and cuts its life into stretches. A
 * running thread is taken to stay where its last sample found it, and a waiting one where it left the
 * processor. Memory follows the threads.
 */
#pragma once

#include "machine/machine.h"
#include "samples/parallelism.h"
#include "samples/stretch.h"
#include "samples/wall/method.h"

/* A sample that may speak for time to come. */
struct held_sample {
	const uint8_t *record; /* NULL if there is none */
	uint64_t stamp;
};

/* A stretch, before its sample is parsed. */
struct cut_stretch {
	struct held_sample sample, waker;
	struct range time;
	uint64_t wait_start; /* earlier than `time`, if the wait was cut in pieces */
	uint32_t pid, tid, cpu, parent;
	uint32_t parallelism; /* at its start */
	uint8_t activity; /* enum activity */
	uint8_t kind; /* enum wait_kind, of ACTIVITY_BLOCKED */
	bool is_untimed, ends_with_an_exit;
};

enum activity {
	ACTIVITY_RUNNING,
	ACTIVITY_RUNNABLE,
	ACTIVITY_BLOCKED,
	ACTIVITY_UNKNOWN,
	ACTIVITY_BURST, /* no stretch: the sample is passed on as it is */
	ACTIVITY_NONE, /* of a thread: it has not begun, or has ended */
};

struct wall_tracker {
	struct wall_method method;
	const struct parallelism *parallelism; /* the caller's; may be NULL */
	VEC(struct cut_stretch) stretches; /* for the caller to deliver and empty */

	/* In nanoseconds, of all threads. */
	uint64_t total, in_gaps, without_return, without_leaving;
	uint64_t unreadable_samples;

	/* Private. */
	const struct machine *machine;
	struct table threads, by_kernel_id;
	VEC(uint32_t) holding; /* the threads whose samples lie in the batch */
	uint64_t latest;
	bool has_own_ids; /* it was recorded in a pid namespace, which tracepoints know nothing of */
};

void tracker_init(struct wall_tracker *tracker, struct wall_method method, const struct machine *machine);
void tracker_deinit(struct wall_tracker *tracker);

void tracker_take(struct wall_tracker *tracker, struct record record, uint64_t stamp);

/* Copies the samples that it still needs. Call it with no stretch left, before a batch's records go. */
void tracker_end_batch(struct wall_tracker *tracker);

/* Ends the threads that outlive the recording. */
void tracker_finish(struct wall_tracker *tracker);
