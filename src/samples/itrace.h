/* --itrace, which says what samples to make of a hardware trace. No trace is decoded, so it is only checked.
 */
#pragma once

#include "base/error.h"

/* `text` is the option's value, as perf-script(1) describes it. */
MUST_USE struct error *itrace_check(const char *text);
