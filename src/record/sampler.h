/*
 * Recording without perf_event_open. The command runs under ptrace with all its threads and children. At each
 * tick the threads that are runnable are stopped for a moment, and a sample's period is the CPU time that its
 * thread has used since its last one. So time asleep, or waiting for a processor, counts for nothing.
 */
#pragma once

#include "record/request.h"

enum { SAMPLER_FREQUENCY = 1000, SAMPLER_MAX_FREQUENCY = 20000 };

/* `exit_code` is the command's. Children that outlive it are let go. */
MUST_USE struct error *sampler_record(const struct record_request *request, int *exit_code);
