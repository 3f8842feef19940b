/*
 * An order of functions that keeps callers and callees together, and the hot code on few pages. From the
 * densest function down, each one's cluster is put behind that of its most frequent caller; clusters then go
 * by density, which is the instructions that ran for each byte.
 */
#pragma once

#include "analysis/feedback/executions.h"

/* The indices of all of `executions->functions`, to be freed. */
NEVER_NULL uint32_t *call_clusters_order(const struct executions *executions);
