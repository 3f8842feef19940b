#include "base/threads/background_job.h"

#include <signal.h>

#include "base/halt.h"
#include "base/memory.h"

static void *run(void *context)
{
	struct background_job *job = context;

	job->work(job->context);
	job->is_done = true;
	return NULL;
}

bool background_job_try_start(struct background_job *job, void (*work)(void *context), void *context)
{
	static const int faults[] = { SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGNAL_BEFORE_HALT };
	sigset_t held, before;

	assert(!job->is_pending);
	*job = (struct background_job){ .work = work, .context = context };
	sigfillset(&held);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		sigdelset(&held, faults[i]);
	pthread_sigmask(SIG_BLOCK, &held, &before);
	job->is_pending = pthread_create(&job->thread, NULL, run, job) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return job->is_pending;
}

void background_job_start(struct background_job *job, void (*work)(void *context), void *context)
{
	if (!background_job_try_start(job, work, context))
		memory_exhausted();
}

bool background_job_collect(struct background_job *job, bool waits)
{
	if (!job->is_pending || !(waits || job->is_done))
		return false;
	pthread_join(job->thread, NULL);
	job->is_pending = false;
	return true;
}
