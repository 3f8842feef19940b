/*
 * A branch predictor of the kind and about the size that processors have: tables that are indexed by ever
 * longer histories, of which the longest that knows the situation decides. What it cannot learn from the
 * bursts has no pattern that a processor would find.
 */
#pragma once

#include "analysis/causes/model/trace.h"

struct predictor;

NEVER_NULL struct predictor *predictor_create(void);
void predictor_destroy(struct predictor *predictor);

/* Marks the mispredicted steps of the stretch at hand, counts them for their branches, and learns. */
void predictor_run(struct predictor *predictor, struct trace *trace);
