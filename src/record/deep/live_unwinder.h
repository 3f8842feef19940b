/*
 * Finds the callers of a stopped or blocked thread while it is recorded. It reads the thread's stack as far
 * as the call frame information leads, so no copy goes into the file, and no frame is too large.
 */
#pragma once

#include "base/warnings.h"
#include "record/ptrace/cpu.h"
#include "record/ptrace/mappings.h"

struct live_unwinder;

NEVER_NULL struct live_unwinder *live_unwinder_create(struct mappings *mappings);

/* Warns if many stacks were not followed to their end. `unwinder` may be NULL. */
void live_unwinder_finish(struct live_unwinder *unwinder, const char *recording_name,
			  struct warnings *warnings);

/* Takes a thread in hand, and copies the top of its stack. */
void live_unwinder_begin(struct live_unwinder *unwinder, struct sample_id id, const struct cpu_state *cpu);

/*
 * As cpu_walk_frames(), for the thread in hand, with up to `room` frames. The mappings of all of them are
 * written. Call mappings_update() first.
 */
size_t live_unwinder_unwind(struct live_unwinder *unwinder, const struct cpu_state *cpu, uint64_t *chain,
			    size_t room);
