/* A profile by source lines, in the order in which it is written. */
#pragma once

#include "analysis/feedback/source_profile.h"

struct source_callee {
	const char *name;
	uint64_t count;
};

struct source_line {
	struct body_position position;
	uint64_t count;
	VEC(struct source_callee) callees; /* the most frequent first */
};

struct source_body;
typedef VEC(const struct source_body *) source_body_list;

struct source_body {
	const char *name; /* equal names are equal pointers */
	struct body_position call; /* if it is inlined */
	uint64_t entries, total; /* as in struct body_counts */
	VEC(struct source_line) lines; /* by position */
	source_body_list inlined; /* by position, then by name */
};

struct source_view {
	source_body_list functions; /* the hottest first */

	/* Private. */
	struct source_profile profile;
	struct source_body *bodies;
};

/* Deinitialise the view even if this fails. */
MUST_USE struct error *source_view_build(struct source_view *view, const struct executions *executions,
					 enum compiler reader);
void source_view_deinit(struct source_view *view);
