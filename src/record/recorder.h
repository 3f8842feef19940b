/* Chooses the best sampler that the machine offers, once, and records any number of runs with it. */
#pragma once

#include "base/warnings.h"
#include "record/perf/perf.h"

enum sampler_choice { SAMPLER_AUTO, SAMPLER_PERF, SAMPLER_PTRACE };

struct recorder {
	struct record_request request; /* what all runs share */
	struct held_signals signals; /* from recorder_open() to recorder_close() */
	struct buffer description; /* "CPU time, through ptrace", and why not through perf */

	/* Private. */
	struct perf_method method;
	bool uses_perf;
	struct warnings *warnings;
};

/* It stays where it was opened. Close it whether or not this fails. */
MUST_USE struct error *recorder_open(struct recorder *recorder, const struct record_request *request,
				     enum sampler_choice choice, struct warnings *warnings);
void recorder_close(struct recorder *recorder);

/* `command` ends with NULL. */
MUST_USE struct error *recorder_run(struct recorder *recorder, const char *const *command, const char *output,
				    struct record_outcome *outcome);
