/* What to record, whichever way it is done. */
#pragma once

#include <signal.h>

#include "base/error.h"

struct record_request {
	const char *const *command; /* ends with NULL */
	const char *output;
	const char *buildid_dir; /* NULL leaves perf to its own */
	unsigned frequency; /* samples a second; 0 leaves it to the sampler */
	bool wants_call_chains;
	bool omits_kernel_chains; /* see perf_refuses_kernel_chains() */
	bool wants_memory; /* data addresses, or the registers that they follow from */
	bool is_deep; /* whole stacks, page faults and bursts; only the ptrace sampler does this */
};

/* Checks that the command can be run and the output written, before anything is recorded or moved. */
MUST_USE struct error *record_request_check(const struct record_request *request);

/*
 * While the command runs, the signals that would end hotlens are for the command, and the recording is still
 * finished. This blocks them and SIGCHLD, and returns the mask to go back to.
 */
sigset_t signals_hold(void);
void signals_release(const sigset_t *before);

/*
 * Waits for one of those signals, or for `timeout` unless that is NULL. Returns the signal if `child` has
 * missed it, so that it is to be passed on, and otherwise 0.
 */
int signals_await(pid_t child, const struct timespec *timeout);
