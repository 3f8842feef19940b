/* The lines of `evlist`. */
#pragma once

#include "base/buffer.h"
#include "perfdata/header/header.h"

struct event_list_options {
	bool shows_attributes, shows_rate, shows_groups, shows_fields;
};

/* Adds the line of the recorded event with this index. It has none if it is shown in its leader's. */
void event_list_line(struct buffer *out, const struct header *header, size_t index,
		     const struct event_list_options *options);
