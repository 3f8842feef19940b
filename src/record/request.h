/* What to record, whichever way it is done. */
#pragma once

#include <signal.h>

#include "base/whole_file.h"

struct record_request {
	const char *const *command; /* ends with NULL */
	const char *output;
	unsigned frequency; /* samples a second; 0 leaves it to the sampler */
	bool wants_call_chains;
	bool omits_kernel_chains; /* see perf_refuses_kernel_chains() */
	bool wants_memory; /* data addresses, or the registers that they follow from */
};

/* Finds out before anything is recorded, or an earlier recording is set aside. */
MUST_USE struct error *request_check(const struct record_request *request);

/*
 * Call it once `file` is complete. As with perf, only its owner may read a recording, which holds addresses
 * and registers, and the one before it becomes NAME.old, which `diff` compares with.
 */
void recording_make_way(const struct whole_file *file);

/*
 * While the command runs, the signals that would end hotlens are for the command, and the recording is still
 * finished. This blocks them and SIGCHLD, and returns the mask to go back to.
 */
sigset_t signals_hold(void);
void signals_release(const sigset_t *before);

/*
 * Waits for one of those signals, or for `timeout` unless that is NULL. Passes on those that `child` missed.
 */
void signals_await(pid_t child, const struct timespec *timeout);
