/*
 * The receiving end of the sample stream. Whatever needs to see samples one by one is a consumer: counting,
 * `script`, unwinding, the search for data addresses. It says what it reads and whether it needs time order,
 * and is the same for every source.
 */
#pragma once

#include "base/threads/parallel.h"
#include "machine/locator.h"
#include "samples/stretch.h"

/* What one event counted since its last sample. */
struct event_reading {
	const struct event *event;
	uint64_t period;
};

/* A thread's name, for machine_comm(). */
struct thread_comm {
	uint32_t comm;
	uint32_t tid; /* 0 unless the thread is unnamed, and so goes by its id */
};

/* A sample that has been placed on the recorded machine. It is good during the call that it is passed to. */
struct located_sample {
	struct sample sample;
	struct code_address ip;
	struct thread_comm comm;
	struct locator *locator; /* for its other addresses */
	uint32_t recording; /* which of those that are merged it is from */
	uint32_t parallelism; /* see parallelism.h; 0 for the idle task, and unless someone reads it */

	/* Its own event or, with leader sampling, each event of the group that has advanced. */
	VEC(struct event_reading) readings;

	/* The user's frames, if an earlier consumer has unwound its copy of the stack. */
	struct words unwound;

	struct wall_stretch stretch;
};

/* A sample that is like the one before in all but this, as far as any consumer reads it. */
struct alike_sample {
	struct code_address ip;
	uint64_t period;
};

/* How a recording is cut by time. */
struct time_slices {
	uint64_t quantum; /* in nanoseconds */
	bool from_start; /* of each recording, so that the slices of two can be compared */
};

/* In time order, a batch is cut into pieces, which are taken side by side and then ended in order. */
struct piece_plan {
	size_t records; /* in a piece */
	bool needs_one_thread; /* what is made of a sample depends on those before it */
};

enum { PIECES_A_THREAD = 4, MAX_PIECES = PIECES_A_THREAD * MAX_THREADS };

/* `slot` is below MAX_PIECES, and is not given to another piece before this one has ended. */
struct time_order {
	struct piece_plan (*plan_batch)(void *context);
	void (*begin_piece)(void *context, unsigned worker, size_t slot);
	void (*take_record)(void *context, unsigned worker, struct record record,
			    uint64_t stamp); /* any but a sample */
	bool (*end_piece)(void *context, size_t slot); /* false ends the stream */

	/* Optional: its own filter. Only samples that pass this and the source's then switch on or off. */
	bool (*admits)(void *context, struct code_address ip);
};

/* Only `take` is required. Calls with a `worker` come on any thread, the others on the caller's. */
struct sample_consumer {
	void *context;
	/* NULL if any order will do, which is faster. Only the first consumer may ask. */
	const struct time_order *in_order;

	/* The machine is ready for the next batch, and stays as it is until the next call. */
	void (*begin_batch)(void *context);
	void (*take)(void *context, unsigned worker, struct located_sample *sample);

	/* A sample of a task that the filter leaves out. It counts in the totals, and has no `ip`. */
	void (*take_filtered)(void *context, unsigned worker, const struct located_sample *sample);

	/*
	 * Up to TABLE_BATCH samples that follow the one that this worker took last, with its event, thread
	 * and processor. If all consumers have this, most samples come this way, at a fraction of the cost.
	 * One that differs in what the two members below name comes through `take`.
	 */
	void (*take_alike)(void *context, unsigned worker, const struct alike_sample *samples, size_t count);
	uint64_t reads; /* SAMPLE_ bits */
	bool reads_mapped_callers;

	bool reads_parallelism;
};
