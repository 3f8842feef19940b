/*
 * The largest pieces of the time that has no cause. Many short calls of a library's function show none of the
 * causes, and are still the first thing to change.
 */
#pragma once

#include "analysis/causes/findings.h"
#include "analysis/causes/requests.h"

/* `function` is as in a findings_request. Each rest's `unclaimed` is set. */
void find_unexplained(struct findings *findings, const struct requests *requests, const char *function,
		      double percent_limit);
