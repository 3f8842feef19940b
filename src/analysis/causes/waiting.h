/* The findings about time off the processor: one for each lock, each other line that waits, and want of
 * processors. */
#pragma once

#include "analysis/causes/claims/function_time.h"
#include "analysis/causes/findings.h"

/* Adds them to `all`. The findings' `waited` is made; `running` has the stretches on a processor. */
void find_waiting(finding_list *all, const struct findings *findings, struct owners *owners,
		  const struct profile *running, const struct measured_event *measure, const char *function);
