/* An event's perf_event_attr, field by field, as `evlist -v` and --header word it. */
#pragma once

#include "base/buffer.h"
#include "perfdata/header/header.h"

/* Adds each field that is not 0 as its name, `equals` and its value, with commas between them. */
void attributes_describe(struct buffer *out, const struct header *header, size_t event, const char *equals);

/* "{cycles,instructions}", after the group's name if it has one. */
void group_describe(struct buffer *out, const struct header *header, const struct event *leader);
