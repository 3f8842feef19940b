/*
 * Samples of cache misses and branch misses, on a machine that counts them and lets the user ask. The kernel
 * puts them in a ring for each event and processor, and they go from there into the recording.
 */
#pragma once

#include "base/warnings.h"
#include "record/ptrace/mappings.h"

struct miss_counters;

bool miss_counters_are_available(void);

/* They count `command` and all that it starts, from its next exec on. NULL if there are none. */
struct miss_counters *miss_counters_open(pid_t command, struct mappings *mappings, struct warnings *warnings);

/* Writes the samples that have come, and their mappings. Both take NULL, and the second drains too. */
void miss_counters_drain(struct miss_counters *counters);
void miss_counters_close(struct miss_counters *counters);
