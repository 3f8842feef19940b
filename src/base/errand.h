/*
 * Work on a thread of its own, for a caller who has other things to do. The work owns its data from the start
 * until it has been collected. A zeroed errand is idle; one thread starts and collects it.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/util.h"

struct errand {
	bool is_out; /* started, and not collected yet */

	/* Private. */
	void (*work)(void *context);
	void *context;
	pthread_t thread;
	atomic_bool is_done;
};

/* The errand is idle. Signals from outside stay with the other threads. */
void errand_start(struct errand *errand, void (*work)(void *context), void *context);

/* True once for each start: when the work is done. */
bool errand_collect(struct errand *errand, bool waits);
