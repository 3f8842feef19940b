#include "base/halt.h"

#include <stdio.h>
#include <unistd.h>

#include "base/error.h"

_Noreturn void halt(const char *message)
{
	/* Never unlocked, so that only the first thread to get here is heard. */
	flockfile(stderr);
	raise(SIGNAL_BEFORE_HALT);
	/* On a terminal the line may hold the progress meter, which is shorter. */
	fprintf(stderr, "%shotlens: error: %s.\n", isatty(STDERR_FILENO) ? "\r" : "", message);
	_exit(STATUS_FAILED);
}
