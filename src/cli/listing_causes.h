/*
 * The findings for the margin of printed listings. Their evidence is counted with the listings' profile, and
 * they are sought while the listings are chosen and decoded.
 */
#pragma once

#include "base/threads/background_job.h"
#include "base/threads/once.h"
#include "cli/input.h"
#include "view/listing/lister.h"

/* Zeroed, it does nothing. It holds pointers into itself, so it stays where it was begun. */
struct listing_causes {
	const char *function; /* the only one that is listed, if the caller sets this */

	/* Private. */
	struct input *input;
	struct evidence evidence;
	struct sample_consumer observer;
	bool is_counted;
	struct background_job job;
	struct once found;
	struct findings findings;
	struct cause_sites sites;
};

/* Adds to the spec, and returns the observer for the count. The lister will wait for the findings. */
const struct sample_consumer *listing_causes_begin(struct listing_causes *causes, struct input *input,
						   struct lister *lister, struct profile_spec *spec);

/* Call it as soon as the profile is final. */
void listing_causes_start(struct listing_causes *causes);

/* Waits for the search, which may raise warnings. */
void listing_causes_finish(struct listing_causes *causes);

void listing_causes_deinit(struct listing_causes *causes);
