/*
 * A parallel for-loop. A job is told which worker runs it, a number below `threads`, so that it can keep
 * scratch state per worker without locks. Jobs write their results by index, never in order of completion:
 * output must be the same for any number of threads.
 */
#pragma once

#include "base/util.h"

enum { MAX_THREADS = 64 };

typedef void parallel_job(void *context, size_t index, unsigned worker);

/* As many as are asked for or, for 0, as the processors that this process may use; up to MAX_THREADS. */
unsigned parallel_threads(unsigned asked);

/* Starts the jobs 0 to `count` - 1 in that order and waits for them all. The calling thread is worker 0. */
void parallel_for(unsigned threads, size_t count, parallel_job *job, void *context);

/*
 * As parallel_for(), and then `finish` for each index, one at a time and in order, on whichever worker is
 * free. No job starts more than `window` places ahead of the last one finished, so results can live in a ring
 * of `window` slots. When `finish` returns false, no more jobs start and no more are finished.
 */
void parallel_ordered(unsigned threads, size_t count, size_t window, parallel_job *job,
		      bool (*finish)(void *context, size_t index), void *context);
