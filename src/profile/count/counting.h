/*
 * The consumer that counts samples into a profile. Each worker counts into tables of its own, and nothing
 * here touches a symbol, a string or the heap for a key that it has seen before.
 */
#pragma once

#include "profile/profile.h"
#include "samples/source.h"

struct counting;

NEVER_NULL struct counting *counting_create(const struct sample_source *source,
					    const struct profile_spec *spec, struct warnings *warnings);
struct sample_consumer counting_consumer(struct counting *counting);

/* Fills `profile` with what was counted, and destroys `counting`. repair_profile() comes next. */
void counting_finish(struct counting *counting, struct profile *profile);
