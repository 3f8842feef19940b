/*
 * How slow the machine was in each run. A slower machine slows most functions, and a change to the code slows
 * a few, so the pace of a run is what its typical function cost there, over what it usually costs the
 * baseline.
 */
#pragma once

#include "analysis/diff/comparison.h"

/*
 * After comparison_match(): sets the `paces` of each event's runs. They stay NULL where the event counts
 * work, or fewer than two functions have enough samples on every side.
 */
void comparison_find_paces(struct comparison *comparison);

/* In percent: how much slower the typical function was on a side than on the baseline; 0 if unknown. */
double pace_change(const struct comparison *comparison, const struct event_match *match, uint32_t side);
