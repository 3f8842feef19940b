/* Tells the user why there is less to show than they may expect: no samples, or code that was not found. */
#pragma once

#include "code/store.h"
#include "profile/profile.h"

/* Says why there is nothing to show, if no sample is left after the filters. */
void warn_if_empty(const struct code_store *code, const struct profile *profile);

/* Of a binary that has names from elsewhere, as from kallsyms, and no bytes: whether a job misses those. */
enum code_need { NEEDS_NAMES, NEEDS_HOT_CODE /* if it has 1% of the samples */, NEEDS_ALL_CODE };

/* Warns of the binaries that were opened and not found, the hottest first. Call it when the work is done. */
void warn_of_missing_code(const struct code_store *code, const struct profile *profile, enum code_need need);
