/*
 * When each hit's samples came, and in which thread. The page's scripts sum those of a selection by hit, and
 * pass the sums on to rows (row_paths.h), frames and instructions (stack_tree.h) and members (type_shares.h).
 */
#pragma once

#include "view/report/report.h"
#include "view/timeline.h"

struct hit_moment {
	uint64_t order;
	uint32_t slice, span; /* as a lane's pieces have them */
	uint32_t lane, hit; /* their indices */
	struct tally tally;
	uint64_t weight;
};

struct window_part {
	uint32_t hit; /* NO_INDEX after the last part of each window */
	float percent; /* of the window */
};

struct hit_times {
	const struct profile *profile;
	VEC(struct hit_moment) moments; /* by slice, lane, span and hit */

	/* Private. */
	uint32_t *indices; /* of the hits, by their numbers */
	VEC(struct window_part) windows;
};

void hit_times_build(struct hit_times *times, const struct profile *profile, const struct timeline *timeline);
void hit_times_deinit(struct hit_times *times);

/* The index of the profile's hit that `part` is, or was made from by attribution. */
static inline uint32_t hit_times_origin(const struct hit_times *times, const struct hit *part)
{
	return times->indices[part->number];
}

/* With --wall, the page's tables of states and locks have had the fields counted that this takes. */
unsigned hit_shade(const struct profile *profile, const struct hit *hit);

/* A row's largest share of a short phase or of a thread, in percent; 0 if that could be chance. */
struct row_peak {
	double own;
	double inclusive; /* an estimate */
};

#define LEAST_PEAK 2.0

/* For the rows of all the report's tables, one after another. It keeps occurrences. To be freed. */
NEVER_NULL struct row_peak *hit_times_peaks(const struct hit_times *times, const struct report *report);
