/*
 * Looks for the order of a struct's pieces that touches the fewest cache lines, weighted by what each region
 * costs, and then takes the least room. It starts from a few orders built by rule and moves one piece at a
 * time while that helps. The work is bounded, so the result is good, and for a large struct not surely the
 * best.
 */
#pragma once

#include "analysis/layout/access_pattern.h"

/* Today's arrangement, unless there is a better. */
struct arrangement search_best_order(const struct access_pattern *pattern, struct arena *arena);
