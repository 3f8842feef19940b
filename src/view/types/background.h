/*
 * The views of types, which take a look at every sampled function, made in the background. So that the reader
 * can go on meanwhile without a lock, the work is done in a twin of the study, which opens the binaries for
 * itself and shares only the profile. The addresses and types in its results are therefore the twin's:
 * background_spot() translates the one, and the other are compared by their identity.
 */
#pragma once

#include "base/threads/background_job.h"
#include "view/types/access_list.h"
#include "view/types/type_view.h"

struct background_types {
	struct progress progress;
	bool has_types; /* of this profile or an earlier one */
	bool is_live; /* set this if the profile will change; functions are then typed only once */

	/* Private. */
	struct study *study;
	struct listing_options options;
	struct type_view types;
	struct access_list accesses;
	bool has_accesses;
	bool types_are_current, accesses_are_current; /* or will be, once the job is back */
	struct background_job job;
	atomic_bool is_called_off;
	struct background_work *work; /* the job's, while that is out; NULL until it is first needed */
};

/* `options` have been checked. */
void background_init(struct background_types *background, struct study *study,
		     const struct listing_options *options);
void background_deinit(struct background_types *background);

/* The study's profile must not change while it is. */
static inline bool background_is_busy(const struct background_types *background)
{
	return background->job.is_pending;
}

/* The profile has changed. */
void background_outdate(struct background_types *background);

/* Takes in work that is done. If there was any, the earlier results are gone, and must be asked for again. */
bool background_collect(struct background_types *background);

/* Neither waits: each gives its last result, or NULL, and has a new one made if the profile has changed. */
const struct type_view *background_types(struct background_types *background);
const struct access_list *background_accesses(struct background_types *background);

/* Waits for the types, and fails with the nearest names unless one answers to `name`, or that is "". */
MUST_USE struct error *background_require_type(struct background_types *background, const char *name);

/* The study's own address for one in a result. */
struct resolved_address background_spot(const struct background_types *background,
					struct resolved_address resolved);
