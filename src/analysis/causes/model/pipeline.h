/*
 * A model of an out-of-order core, which shares the time of a stretch out among kinds of delay. Each step
 * starts when its operands are ready and retires in order; time in which it holds up retirement is its own,
 * as it is for a timer's samples. The stretch is run twice: as it is, and with no miss, misprediction or slow
 * instruction, which leaves the work itself and the chains of dependences.
 */
#pragma once

#include "analysis/causes/model/trace.h"

struct pipeline;

NEVER_NULL struct pipeline *pipeline_create(void);
void pipeline_destroy(struct pipeline *pipeline);

/* Adds a stretch to its instructions' `cycles` and `on_chain`, and to the trace's `refills`. */
void pipeline_run(struct pipeline *pipeline, struct trace *trace, const step_list *steps);
