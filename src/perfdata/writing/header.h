/* What a written recording has before its records, and after them. */
#pragma once

#include "perfdata/writer.h"

/* The events in their order. Where there are several, records name theirs by this id. */
enum written_id { ID_OF_TIME = 1, ID_OF_BURSTS, ID_OF_WAITS, ID_OF_FIRST_COUNTER };

/* Where the records start. */
uint64_t written_header_size(const struct written_event *event);

/* `start` gets what comes before the records, and `end` what comes after. */
void written_header_make(const struct recording_writer *writer, const char *const *command,
			 struct buffer *start, struct buffer *end);
