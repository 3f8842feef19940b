/* Finds the frame that `ownline` charges: the innermost of those that are most surely the user's. */
#pragma once

#include "analysis/causes/owners.h"
#include "view/report/report.h"

/* Why a sample has no line of the user's. */
enum unowned_reason {
	UNOWNED_OTHER,
	UNOWNED_NO_CALLERS,
	UNOWNED_BROKEN_CHAIN,
	UNOWNED_NO_LINES,
	UNOWNED_REASONS
};

/* For one thread. */
struct own_line_finder {
	struct arena *arena;
	struct owners owners;
	struct table frames, files;
	uint64_t samples, unowned[UNOWNED_REASONS];
	uint64_t past_gap; /* samples whose chain lacks a caller before the user's line */
};

/* What is found lies in `arena`. */
void own_line_finder_init(struct own_line_finder *finder, const struct code_store *code, struct arena *arena);
void own_line_finder_deinit(struct own_line_finder *finder);

/*
 * For each of the first `count` positions in the chain: the user's line there or further out; NULL if there
 * is none. Only the first `trusted` frames are looked at.
 */
const struct code_location **own_lines_of(struct own_line_finder *finder, const struct chain *chain,
					  uint32_t trusted, uint32_t count);

/* How many of a stack's frames are known to be callers, and no garbage. */
uint32_t own_lines_trusted_depth(struct own_line_finder *finder, const struct stack *stack);

/* Counts a chain that the report shows, for a hint on those whose line is unknown. NULL if they are few. */
void own_lines_count(struct own_line_finder *finder, const struct chain *chain);
const char *own_lines_hint(const struct own_line_finder *finder, const char *recording_name);
