/*
 * Work on a thread of its own, for a caller who has other things to do. The work owns its data from the start
 * until it has been collected. A zeroed job is idle; one thread starts and collects it.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/util.h"

struct background_job {
	bool is_pending; /* started, and not collected yet */

	/* Private. */
	void (*work)(void *context);
	void *context;
	pthread_t thread;
	atomic_bool is_done;
};

/* The job is idle. Signals from outside stay with the other threads. */
void background_job_start(struct background_job *job, void (*work)(void *context), void *context);

/* True once for each start: when the work is done. */
bool background_job_collect(struct background_job *job, bool waits);
