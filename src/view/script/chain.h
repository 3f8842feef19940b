/*
 * One sample's call chain, frame by frame. A profile's stacks fold unmapped frames and
 * forget run-time addresses; a script shows both.
 */
#pragma once

#include "analysis/stacks/repair.h"
#include "analysis/stacks/unwinder.h"

struct chain_frame {
	uint64_t address; /* at run time */
	struct code_address ip;
	bool is_unwound;
};

struct sample_chain {
	VEC(struct chain_frame) frames; /* innermost first */

	/* Private. */
	VEC(struct chain_frame) recorded; /* while they are repaired */
	VEC(struct code_address) places;
	struct repairer repairer;
	struct unwinder *unwinder;
	unsigned worker;
	bool is_verbatim;
};

void chain_init(struct sample_chain *chain, struct code_store *code, struct unwinder *unwinder,
		unsigned worker);
void chain_deinit(struct sample_chain *chain);

/*
 * Replaces the frames. There is at least one, unless `max_depth` is 0. With `as_recorded` nothing is put
 * right, unless a link register is among them, which perf checks too.
 */
void chain_of_sample(struct sample_chain *chain, const struct sample *sample, unsigned max_depth,
		     bool as_recorded, struct locator *locator);
