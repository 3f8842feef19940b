/* Which binary and which event a profile for a compiler is made of, and what that event can tell. */
#pragma once

#include "base/error.h"
#include "code/store.h"
#include "profile/profile.h"

enum count_basis { BASIS_BRANCH_STACKS, BASIS_BURSTS, BASIS_SAMPLES };

/* What the samples of an event are in proportion to. */
enum sample_unit { SAMPLES_OF_TIME, SAMPLES_OF_INSTRUCTIONS, SAMPLES_OF_BRANCHES, SAMPLES_OF_OTHER };

struct feedback_selection {
	struct image *image;
	const struct event *event;
	enum count_basis basis;
	enum sample_unit unit;
	struct tally tally; /* of the event, in the binary */
	uint64_t runs, run_bytes; /* of its runs there whose starts are known */
};

/*
 * Takes the event of this name or, with NULL, the one that tells most; and the hottest binary that --dsos
 * lets through. Warns of what that leaves out. Fails if the binary's code cannot be read.
 */
MUST_USE struct error *feedback_select(struct feedback_selection *selection, struct code_store *code,
				       const struct profile *profile, const char *event_name);

/* Whether an address lies in the chosen binary. It opens no other. */
bool selection_has(const struct feedback_selection *selection, const struct code_store *code,
		   struct code_address ip);

/* A hit's samples, each weighed by its period. */
static inline double selection_samples(const struct feedback_selection *selection, const struct hit *hit)
{
	struct tally all = selection->tally;

	return all.period ? (double)hit->tally.period / (double)all.period * (double)all.samples
			  : (double)hit->tally.samples;
}
