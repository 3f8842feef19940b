/*
 * The distinct places that a view is about, each resolved once: to a symbol and, if asked for, to its line
 * and its inlined frames. Places are added first, then resolved together, side by side.
 */
#pragma once

#include "code/store.h"

struct code_location {
	struct code_address ip;
	struct resolved_address resolved;
	struct source_location line; /* the innermost */
	const struct frame *inlined; /* set in the members of `frames` but the last */

	/*
	 * The place as a call chain shows it: a location for each inlined frame, innermost first, and last
	 * the function itself. Each has the line that is in that frame. Without DEBUG_FRAMES it is this
	 * location alone.
	 */
	const struct code_location *frames;
	uint32_t frame_count;
	const struct frame *frame; /* DEBUG_FRAMES: the one that `line` is in, inlined or not; may be NULL */
};

struct code_locations {
	struct table table; /* of struct code_location */
	struct arena arena;
};

void locations_init(struct code_locations *locations);
void locations_deinit(struct code_locations *locations);

/* Returns its index in the table. */
static inline uint32_t locations_add(struct code_locations *locations, struct code_address ip)
{
	return table_number(&locations->table, &ip);
}

/* `needs` is a set of enum debug_need. No place may be added afterwards. */
void locations_resolve(struct code_locations *locations, struct code_store *code, unsigned needs);

/* Of a place that was added. */
static inline const struct code_location *locations_find(const struct code_locations *locations,
							 struct code_address ip)
{
	return table_find(&locations->table, &ip);
}
