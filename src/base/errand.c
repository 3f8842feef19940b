#include "base/errand.h"

#include <signal.h>

#include "base/halt.h"
#include "base/memory.h"

static void *run(void *context)
{
	struct errand *errand = context;

	errand->work(errand->context);
	errand->is_done = true;
	return NULL;
}

void errand_start(struct errand *errand, void (*work)(void *context), void *context)
{
	static const int faults[] = { SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGNAL_BEFORE_HALT };
	sigset_t held, before;

	*errand = (struct errand){ .is_out = true, .work = work, .context = context };
	sigfillset(&held);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		sigdelset(&held, faults[i]);
	pthread_sigmask(SIG_BLOCK, &held, &before);
	if (pthread_create(&errand->thread, NULL, run, errand) != 0)
		memory_exhausted();
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

bool errand_collect(struct errand *errand, bool waits)
{
	if (!errand->is_out || !(waits || errand->is_done))
		return false;
	pthread_join(errand->thread, NULL);
	errand->is_out = false;
	return true;
}
