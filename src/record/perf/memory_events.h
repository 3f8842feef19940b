/* The events that sample loads and stores on this machine, as its PMUs list them in /sys. */
#pragma once

#include "base/util.h"

enum { EVENT_LIST_SIZE = 1024, MEMORY_CHOICES = 4 };

struct memory_events {
	char list[EVENT_LIST_SIZE]; /* for `perf record -e` */
	bool is_trace; /* they give a hardware trace, which `perf inject` turns into samples */
};

/* Stores the choices that are worth a try, the best first, and returns how many there are. */
size_t memory_events_find(struct memory_events choices[MEMORY_CHOICES]);
