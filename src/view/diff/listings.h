/*
 * --annotate: two builds of a function side by side. Only the new one has its source, for the old one's has
 * usually been edited since.
 */
#pragma once

#include "analysis/diff/comparison.h"
#include "view/listing/costs.h"

enum line_fate { LINE_SAME, LINE_CHANGED, LINE_REMOVED, LINE_ADDED };

struct paired_line {
	uint32_t lines[SIDES]; /* in the old and the new listing, or NO_INDEX */
	enum line_fate fate;
};

struct paired_listing {
	const struct event_match *match;
	struct listing_costs costs[SIDES]; /* without a listing where the side lacks the function */
	struct tally totals[SIDES];
	struct change change;
	struct paired_line *lines;
	uint32_t line_count, side_counts[SIDES]; /* of all of those, and of those that each side has */
};

struct listing_diff {
	struct comparison *comparison;
	VEC(struct paired_listing) functions;

	/* Private. */
	struct lister listers[SIDES];
	uint32_t lister_count;
	bool normalizes;
	struct arena arena;
};

/* Adds to `spec` what the two sides must be counted with. Deinitialise the diff even if this fails. */
MUST_USE struct error *listing_diff_init(struct listing_diff *diff, struct comparison *comparison,
					 const struct listing_options *options, bool normalizes,
					 struct profile_spec *spec);

/* Once they are counted. */
MUST_USE struct error *listing_diff_build(struct listing_diff *diff, const char *name);
void listing_diff_deinit(struct listing_diff *diff);
