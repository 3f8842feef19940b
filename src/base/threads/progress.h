/* How far long work has come. Any thread may report it; whoever shows it reads it from another. */
#pragma once

#include <stdatomic.h>

#include "base/util.h"

struct progress {
	const char *_Atomic stage; /* a constant, such as "counting samples" */
	_Atomic uint64_t done, total; /* the total is 0 if unknown */
};

static inline void progress_begin(struct progress *progress, const char *stage, uint64_t total)
{
	progress->done = 0;
	progress->total = total;
	progress->stage = stage;
}
