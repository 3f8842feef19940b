/*
 * Describes the waits of a source that delivers stretches. Each distinct stack is looked at once, as it first
 * comes, for what it waited for. Locks get their names, and idle waits are found, when all have been seen.
 */
#pragma once

#include "analysis/stacks/unwinder.h"
#include "profile/waits.h"
#include "samples/source.h"

struct wait_sites;

/* `unwinder` may be NULL. */
NEVER_NULL struct wait_sites *wait_sites_create(struct code_store *code, struct unwinder *unwinder);
struct wait_describer wait_sites_describer(struct wait_sites *sites);

/* Sets the profile's `wait_sites`, and destroys `sites`. */
void wait_sites_finish(struct wait_sites *sites, struct profile *profile);
