/* Repairs the stacks of a profile that has just been counted, each distinct one once. */
#pragma once

#include "analysis/stacks/repair.h"
#include "profile/count/counting.h"

/*
 * Gives each hit its whole stack, and corrects the inclusive costs of calls. `options` are those of the
 * count. Nothing else may use the profile's stacks before.
 */
void repair_profile(struct repairer *repairer, struct profile *profile, const struct count_options *options);
