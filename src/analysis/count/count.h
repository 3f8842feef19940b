/* From a source of samples to a finished profile: unwinding, counting, and the repair of call chains. */
#pragma once

#include "code/store.h"
#include "profile/profile.h"
#include "samples/source.h"

enum { MOST_OBSERVERS = 2 };

struct count_request {
	const struct profile_spec *spec;
	const struct sample_consumer *observers[MOST_OBSERVERS]; /* see the samples too; any may be NULL */

	/*
	 * Optional work that follows a count without KEEP_STACKS, unless that fails. The two run side by
	 * side. The first may read the profile's hits while its calls are still being repaired; the second
	 * comes after that.
	 */
	void (*meanwhile)(void *context), (*then)(void *context);
	void *context;
};

/* Reads the source to its end. Deinitialise the profile whether or not this fails. */
MUST_USE struct error *count_samples(struct profile *profile, struct sample_source *source,
				     struct code_store *code, struct count_request request);

/* Of the branch records and callers that a profile had to leave out. count_samples() calls it. */
void warn_of_left_out(const struct profile *profile, struct warnings *warnings);
