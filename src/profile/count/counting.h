/*
 * Counts the samples of a recording into a profile. Chunks are counted side by side, each worker into tables
 * of its own, and nothing here touches a symbol, a string or the heap for a key that it has seen before.
 */
#pragma once

#include "profile/profile.h"
#include "samples/file/batches.h"
#include "samples/filter.h"

enum { DEFAULT_MAX_STACK = 8192 }; /* more than a record can hold */

/* Ways for other layers to take part in the loop. Any may be NULL. */
struct count_hooks {
	void *context;

	/* Each sample that the filter lets through, on any worker, in no order. */
	void (*observe)(void *context, unsigned worker, const struct sample *sample, struct code_address ip,
			struct locator *locator);

	/*
	 * With KEEP_STACKS, the user's frames of a sample that holds a copy of its stack; good until the next
	 * call.
	 */
	struct words (*unwind)(void *unwinder, unsigned worker, const struct sample *sample,
			       struct locator *locator);
	void *unwinder;

	/* Before each batch, on the calling thread, with the machine up to date. A study sets this itself. */
	void (*follow_modules)(void *program);
	void *program;
};

struct count_options {
	unsigned keep; /* enum keep */
	unsigned max_stack; /* 0 for the default */
	unsigned threads;
	const struct filter *filter; /* all of it but `dsos` and `symbols` is applied here */
	struct count_hooks hooks;
};

static inline unsigned count_max_stack(const struct count_options *options)
{
	return options->max_stack ? options->max_stack : DEFAULT_MAX_STACK;
}

struct counting;

struct counting *counting_create(struct record_batches *batches, const struct count_options *options,
				 struct warnings *warnings);

/* Counts the timeline's next batch. False if there was none. */
bool counting_step(struct counting *counting);

/* Goes on with another recording, whose events were merged into the first one's, on the same machine. */
void counting_continue(struct counting *counting, struct record_batches *batches);

/* Fills `profile` with what was counted, and destroys `counting`. repair_profile() comes next. */
void counting_finish(struct counting *counting, struct profile *profile);
