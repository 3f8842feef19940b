/* Which of a recording's events are shown side by side, and under what title. */
#pragma once

#include "base/arena.h"
#include "perfdata/header/header.h"

/* "cycles", or "anon group { cycles, instructions }" for several. */
const char *events_title(const struct event *const *events, size_t count, struct arena *arena);

/* Events that are shown together, a column each. */
struct event_set {
	const struct event *const *events;
	uint32_t count;
};

/* The column of an event in a set, or NO_INDEX. */
static inline uint32_t event_set_column(struct event_set events, uint64_t event)
{
	for (uint32_t column = 0; column < events.count; column++)
		if (events.events[column]->index == event)
			return column;
	return NO_INDEX;
}

enum grouping {
	GROUP_NEVER,
	GROUP_AS_RECORDED,
	GROUP_ALWAYS, /* as recorded; but all events are one group if none was */
};

/* What --group, --no-group or neither means. */
static inline enum grouping grouping_of(enum choice groups)
{
	return groups == CHOICE_YES ? GROUP_ALWAYS : groups == CHOICE_NO ? GROUP_NEVER : GROUP_AS_RECORDED;
}

/* Every measurement is in one set, by its first event; bursts measure nothing. Returns their number. */
size_t event_sets_of(const struct header *header, enum grouping grouping, struct event_set **sets,
		     struct arena *arena);
