/* Where memory samples found their data. */
#pragma once

#include "base/arena.h"
#include "profile/profile.h"

/* The most frequent first. Zeroed, it has none. */
struct memory_levels {
	struct memory_level {
		const char *name; /* "L1 hit" */
		uint64_t samples, weight;
	} * items;
	uint32_t count;
};

/* The name where a sample does not say. With -d, events that know nothing of caches carry a source too. */
#define LEVEL_UNKNOWN "N/A"

/* Does nothing for a hit without a data source. All lies in `arena`. */
void memory_levels_add(struct memory_levels *levels, const struct profile *profile, const struct hit *hit,
		       bool keeps_unknown, struct arena *arena);
