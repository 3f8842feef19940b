/* The code that a DIE covers, and where a variable is in each part of it. */
#pragma once

#include "debuginfo/dwarf/die.h"

/* A walk through one list. A single range, or a location that holds everywhere, is a list of one. */
struct list_walk {
	struct range range;
	struct span expression; /* of a location */

	/* Private. */
	const struct dwarf_unit *unit;
	struct reader in;
	uint64_t base;
	enum { LIST_ENDED, LIST_OF_ONE, LIST_OF_PAIRS, LIST_OF_GNU_ENTRIES, LIST_OF_ENTRIES } kind;
	bool of_locations;
};

struct list_walk list_of_ranges(const struct attributes *attributes);

/* `location` may be NULL. */
struct list_walk list_of_locations(const struct attribute_value *location);

/* Sets `range` and `expression` to the next entry's. False at the end. */
bool list_next(struct list_walk *walk);
