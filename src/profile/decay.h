/*
 * A live profile, in which old samples fade. Fading takes away whole samples, evenly from addresses that lie
 * side by side, so what is left is an ordinary profile: its parts add up, and its size is that of a few
 * intervals however long the run is.
 */
#pragma once

#include "profile/profile.h"

struct decay {
	double kept; /* the share that outlives an interval, from 0 to 1 */

	/* Private. */
	double owed[4]; /* parts of a sample, carried from one interval to the next */
};

/* Fades `profile`, which may be zeroed, and adds `fresh`, which is then destroyed. Neither has histories. */
void decay_advance(struct decay *decay, struct profile *profile, struct profile *fresh);
