/* Where the fields of a tracepoint's raw data lie, by the kernel's format files that the recording holds. */
#pragma once

#include "perfdata/records/sample.h"

#define tracepoint_field tracepoint_place
struct tracepoint_place {
	uint32_t offset, size; /* the second is 0 if there is no such field */
};

/* The text of the event's format file; empty if the recording lacks it. */
struct span tracepoint_format(const struct header *header, const struct event *event);

/* Only numbers of 1, 2, 4 or 8 bytes are found. */
struct tracepoint_field tracepoint_field(struct span format, const char *name);

/* False if the field is missing, or the sample's data are too short for it. */
bool tracepoint_read(struct tracepoint_field field, const struct sample *sample, bool swap, uint64_t *value);
