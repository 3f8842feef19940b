/* Which functions to list: all that were sampled, or those that the user named. */
#pragma once

#include "view/listing/lister.h"

struct chosen {
	struct image *image;
	const struct symbol *symbol;
	struct event_set events;
	const char *only_inlined; /* the name that was asked for, if it is inlined here; else NULL */
	uint64_t period; /* of the first event that has any */
	uint32_t column; /* which that is */
};

struct selection {
	VEC(struct chosen) functions; /* event by event, the hottest first */

	/* With no names given: the samples in code that cannot be listed, and under the percent limit. */
	uint64_t unlisted_samples, hidden_samples, all_samples;
};

static inline double selection_share(const struct selection *selection, uint64_t samples)
{
	return percent_of(samples, selection->all_samples);
}

/*
 * Fails if a name fits no sampled function that can be listed, and offers the nearest. Also reads ahead the
 * debug data that the listings will need. Deinitialise `functions` in any case.
 */
MUST_USE struct error *selection_make(struct selection *selection, struct lister *lister,
				      const char *const *names, size_t name_count, double percent_limit);

/* For a user who asked for types: warns of the chosen functions' binaries that have none. */
void selection_warn_of_untyped(const struct selection *selection, struct lister *lister);
