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

/* Starts `work` on an idle job. Signals from outside go to the program's other threads. */
void background_job_start(struct background_job *job, void (*work)(void *context), void *context);

/* The same, for work that can do without a thread. If none can be had, the job stays idle. */
bool background_job_try_start(struct background_job *job, void (*work)(void *context), void *context);

/* Makes the job idle again if its work is done, and says whether it did. With `waits` it blocks for that. */
bool background_job_collect(struct background_job *job, bool waits);
