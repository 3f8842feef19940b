/* A listing as the rows that a reader sees, from top to bottom. */
#pragma once

#include "view/listing/costs.h"

enum row_kind {
	ROW_PART, /* the function's main body or a cold part begins */
	ROW_LOOP, /* before a loop's first line */
	ROW_LOOP_END, /* after its last */
	ROW_SOURCE,
	ROW_LINE,
	ROW_FOLD, /* stands for lines that are not shown */
};

struct listing_row {
	enum row_kind kind;
	/* of the part, loop or line; of a fold's first line; of the first line under a ROW_SOURCE */
	uint32_t index;
	uint32_t count; /* the lines in a fold */
	const struct listing_source *source; /* of ROW_SOURCE */

	/* One for each event; NULL for ROW_LOOP_END. A ROW_SOURCE has those of the lines under it. */
	const struct tally *tallies;
};

struct row_options {
	bool without_source;
	bool folds_cold; /* --hot */
	const enum choice *choices; /* for each line, whether it is shown after all; may be NULL */
};

struct listing_rows {
	const struct listing_row *items;
	size_t count;
};

/* In the order of the instructions, with those that are not counted folded. All lies in `arena`. */
struct listing_rows listing_rows(const struct listing_costs *costs, struct row_options options,
				 struct arena *arena);

/*
 * --by-source: only ROW_SOURCE, in the order of the source, each with its line's whole cost and with what is
 * inlined at it below. Lines of the function that made no code are filled in.
 */
struct listing_rows listing_source_rows(const struct listing_costs *costs, struct row_options options,
					struct arena *arena);

/* -l: the innermost lines that cost over half a percent, the hottest first. */
struct listing_rows listing_hot_lines(const struct listing_costs *costs, struct arena *arena);

/* Whether a line was compiled from `source`, or from what is inlined there. */
bool line_comes_from(const struct listing_line *line, const struct listing_source *source);

/* Whether a line is a part of what a row begins, or of the inlined call that the row is in. */
bool row_folds_line(const struct listing *listing, const struct listing_row *row,
		    const struct listing_line *line);
