/*
 * The distinct places that a view is about, each resolved once: to a symbol and, if asked for, to its line
 * and its inlined frames. Places are added first, then resolved together, side by side.
 */
#pragma once

#include "code/store.h"

struct site {
	struct place place;
	struct spot spot;
	struct source_location line; /* the innermost */
	const struct frame *inlined; /* set in the members of `frames` but the last */

	/*
	 * The place as a call chain shows it: a site for each inlined frame, innermost first, and last the
	 * function itself. Each has the line that is in that frame. Without DEBUG_FRAMES it is this site
	 * alone.
	 */
	const struct site *frames;
	uint32_t frame_count;
};

struct sites {
	struct table table; /* of struct site */
	struct arena arena;
};

void sites_init(struct sites *sites);
void sites_deinit(struct sites *sites);

/* Returns its index in the table. */
static inline uint32_t sites_add(struct sites *sites, struct place place)
{
	return table_number(&sites->table, &place);
}

/* `needs` is a set of enum debug_need. No place may be added afterwards. */
void sites_resolve(struct sites *sites, struct program *program, unsigned needs);

/* Of a place that was added. */
static inline const struct site *sites_find(const struct sites *sites, struct place place)
{
	return table_find(&sites->table, &place);
}
