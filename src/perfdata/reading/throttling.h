/* How long the kernel kept events stopped for interrupting too often. No sample tells of that time. */
#pragma once

#include "perfdata/reading/stream.h"

struct throttling {
	uint64_t count, nanoseconds;
	uint64_t first_sample, last_record; /* times; 0 until there is one */
	struct table open; /* when each pause began that has not ended, by the event's stream id */
};

void throttling_init(struct throttling *throttling);
void throttling_deinit(struct throttling *throttling);

/* Takes the times of a chunk, and any record; all but THROTTLE and UNTHROTTLE are ignored. */
void throttling_add_chunk(struct throttling *throttling, const struct header *header,
			  const struct chunk *chunk);
void throttling_add_record(struct throttling *throttling, const struct header *header, struct record record);

/* The pauses of all processors, as a percentage of the recording's length; at most 100. */
double throttling_percent(const struct throttling *throttling);
