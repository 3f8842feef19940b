/* The values that a spec's fields have had in samples, each distinct set of them kept once. */
#pragma once

#include "profile/profile.h"

/* One thread's. */
struct value_sets {
	struct arena arena; /* where the sets lie */

	/* Private. */
	const struct profile_spec *spec;
	struct table by_hash;
	uint64_t *taken;
	VEC(uint64_t) whole; /* those, and what is appended */
	struct buffer appended; /* by one field */
	const uint64_t *last;
};

void value_sets_init(struct value_sets *sets, const struct profile_spec *spec);
void value_sets_deinit(struct value_sets *sets);

/* The kept copy of a set that lies elsewhere. NULL for NULL, and if the spec has no fields. */
const uint64_t *value_sets_keep(struct value_sets *sets, const uint64_t *values);

/* The kept set of a sample's values. Unless `with_access`, those about the sampled access are zero. */
const uint64_t *value_sets_take(struct value_sets *sets, const struct located_sample *sample,
				bool with_access);

/* Adds one table of contexts to another, whose values `sets` keeps. Returns the new numbers, to be freed. */
NEVER_NULL uint32_t *contexts_merge(struct table *into, const struct table *from, struct value_sets *sets);
