/* Repairs the stacks of a profile that has just been counted, each distinct one once. */
#pragma once

#include "analysis/stacks/repair.h"

/* The last step of a count: gives each hit its whole stack, and corrects the inclusive costs of calls. */
void repair_profile(struct repairer *repairer, struct profile *profile);

/* For a repaired profile: warns if many of its chains end at once for want of frame pointers. */
void warn_of_missing_frame_pointers(struct code_store *code, const struct profile *profile);
