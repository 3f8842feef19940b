/*
 * One sample's call chain, frame by frame. A profile's stacks fold unmapped frames and
 * forget run-time addresses; a script shows both.
 */
#pragma once

#include "analysis/stacks/repair.h"

struct chain_frame {
	uint64_t address; /* at run time */
	struct code_address ip;
	bool is_unwound;
};

struct chain {
	VEC(struct chain_frame) frames; /* innermost first */

	/* Private. */
	VEC(struct chain_frame) recorded; /* while they are repaired */
	VEC(struct code_address) places;
	struct repairer repairer;
};

void chain_init(struct chain *chain, struct code_store *code);
void chain_deinit(struct chain *chain);

/*
 * Replaces the frames. There is at least one, unless `max_depth` is 0. `unwound` holds the user's frames if
 * they came from unwinding, and is else empty.
 */
void chain_of_sample(struct chain *chain, const struct sample *sample, struct words unwound,
		     unsigned max_depth, struct locator *locator);
