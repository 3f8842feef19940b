/*
 * The views of types, which take a look at every sampled function, made in the background. So that the reader
 * can go on meanwhile without a lock, the work is done in a twin of the study, which opens the binaries for
 * itself and shares only the profile. The spots and types in its results are therefore the twin's:
 * survey_spot() translates the one, and the other are compared by their identity.
 */
#pragma once

#include "base/threads/background_job.h"
#include "view/types/access_list.h"
#include "view/types/type_view.h"

struct survey {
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
	struct survey_work *work; /* the job's, while that is out; NULL until it is first needed */
};

/* `options` have been checked. */
void survey_init(struct survey *survey, struct study *study, const struct listing_options *options);
void survey_deinit(struct survey *survey);

/* The study's profile must not change while it is. */
static inline bool survey_is_busy(const struct survey *survey)
{
	return survey->job.is_pending;
}

/* The profile has changed. */
void survey_outdate(struct survey *survey);

/* Takes in work that is done. If there was any, the earlier results are gone, and must be asked for again. */
bool survey_collect(struct survey *survey);

/* Neither waits: each gives its last result, or NULL, and has a new one made if the profile has changed. */
const struct type_view *survey_types(struct survey *survey);
const struct access_list *survey_accesses(struct survey *survey);

/* Waits for the types, and fails with the nearest names unless one answers to `name`, or that is "". */
MUST_USE struct error *survey_require_type(struct survey *survey, const char *name);

/* The study's own spot for one in a result. */
struct spot survey_spot(const struct survey *survey, struct spot spot);
