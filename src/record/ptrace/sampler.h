/*
 * Recording without perf_event_open. The command runs under ptrace with all its threads and children, and at
 * each tick the threads that are running are stopped for a moment. The accounting makes samples of the stops.
 */
#pragma once

#include "base/warnings.h"
#include "record/request.h"

enum { SAMPLER_FREQUENCY = 1000, SAMPLER_FREQUENCY_WITH_WAITS = 500, SAMPLER_MAX_FREQUENCY = 20000 };

/* Children that outlive the command are let go. */
MUST_USE struct error *sampler_record(const struct record_request *request, struct warnings *warnings,
				      struct record_outcome *outcome);
