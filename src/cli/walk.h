/* The samples and records of an input one by one, for small views that need no consumer of their own. */
#pragma once

#include "cli/input.h"

/* Either function may be NULL. */
struct input_walker {
	void *context;
	bool (*take_sample)(void *context, const struct located_sample *sample); /* false ends the walk */
	void (*take_record)(void *context, struct record record); /* any other from the kernel */
};

/* Reads to the end, in time order and on one thread. */
MUST_USE struct error *input_walk(struct input *input, const struct input_walker *walker);
