/* Runs all bursts through the models of the predictor, the caches and the pipeline. */
#pragma once

#include "analysis/causes/model/trace.h"

/* Of more than this, as when recordings are merged, an even share is used. */
enum { MOST_BURSTS = 4000 };

/* Fills an empty trace. Warns of bursts that could not be followed. */
void bursts_model(struct trace *trace, const struct evidence *evidence, const struct code_store *code,
		  const char *recording_name);
