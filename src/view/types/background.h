/*
 * The views of types, which take a look at every sampled function, made in the background so that the reader
 * can go on meanwhile. The job has its own handle to the code store, and so its own typer: the types in its
 * results are compared with others by their identity.
 */
#pragma once

#include "base/threads/background_job.h"
#include "view/types/access_list.h"
#include "view/types/type_view.h"

struct background_types {
	struct progress progress;
	bool has_types; /* of this profile or, if it is live, an earlier one */
	bool is_live; /* set this if the profile will be replaced; functions are then typed only once */

	/* Private. */
	struct code_store *code;
	const struct profile *profile;
	struct listing_options options;
	struct type_view types;
	struct access_list accesses;
	bool has_accesses;
	bool types_are_current, accesses_are_current; /* or will be, once the job is collected */
	struct background_job job;
	atomic_bool is_called_off;

	/* The job's, while it is pending. */
	struct {
		struct code_store code;
		struct lister lister;
		struct typing_cache cache;
		struct table listed; /* the functions whose accesses are */
		bool is_listing; /* the job is for `accesses`, and not for `types` */
		struct type_view types;
		struct access_list accesses;
	} work;
};

/* `options` have been checked. */
void background_init(struct background_types *background, struct code_store *code,
		     const struct listing_options *options);
void background_deinit(struct background_types *background);

/* Ends any job as soon as can be. No result is to be asked for afterwards. */
void background_call_off(struct background_types *background);

/* The profile must not be replaced while it is. */
static inline bool background_is_busy(const struct background_types *background)
{
	return background->job.is_pending;
}

void background_take_profile(struct background_types *background, const struct profile *profile);

/* Takes in work that is done. If there was any, the earlier results are gone, and must be asked for again. */
bool background_collect(struct background_types *background, bool waits);

/* Neither waits: each gives its last result, or NULL, and has a new one made if the profile is new. */
const struct type_view *background_types(struct background_types *background);
const struct access_list *background_accesses(struct background_types *background);

/* Waits for the types, and fails with the nearest names unless one answers to `name`, or that is "". */
MUST_USE struct error *background_require_type(struct background_types *background, const char *name);
