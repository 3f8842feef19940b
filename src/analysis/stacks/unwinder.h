/*
 * Turns the registers and the copy of the stack that `perf record --call-graph dwarf` saves into a call
 * chain. Each worker keeps what it has learned of each address, so a frame costs one look-up and a few loads.
 */
#pragma once

#include "code/store.h"
#include "profile/spec.h"

struct unwinder;

/* `max_stack` is 0 for the default. */
NEVER_NULL struct unwinder *unwinder_create(struct code_store *code, unsigned max_stack);

/* NULL unless the spec keeps callers, and the recording has stacks to unwind. */
struct unwinder *unwinder_for_spec(struct code_store *code, const struct profile_spec *spec,
				   const struct header *header);

/* It sets each sample's `unwound`, for the consumers after it. */
struct sample_consumer unwinder_consumer(struct unwinder *unwinder);

/* Warns if many stacks were not followed to their end. `unwinder` may be NULL. */
void unwinder_finish(struct unwinder *unwinder, const char *recording_name);

/*
 * The user's frames, the interrupted one first and then return addresses; good until this worker's next call.
 * `locator` has entered the sample, and code_store_follow() was called since the machine last changed.
 */
struct words unwinder_unwind(struct unwinder *unwinder, unsigned worker, const struct sample *sample,
			     struct locator *locator);
