/*
 * The real perf. hotlens may itself be on PATH under that name, linked or copied, or behind a wrapper. A
 * program is known by the text in it. What a wrapper starts cannot always be known, so it is tried, with a
 * note in the environment. A hotlens that finds such a note goes on to the next perf.
 */
#pragma once

#include <limits.h>

#include "base/error.h"

struct perf_program {
	char path[PATH_MAX];
	bool is_wrapper;
};

MUST_USE struct error *perf_program_find(struct perf_program *program);

/* Puts perf in this process's place. `words` are a whole command line, whose first is replaced. */
MUST_USE struct error *perf_program_exec(char **words);
