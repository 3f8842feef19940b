/*
 * Names for pieces of code that are the same on every side of a comparison: each is what the baseline calls
 * the piece, or the side's own name for it if it is new. They are bytes to compare, not text to show.
 */
#pragma once

#include "analysis/diff/comparison.h"
#include "code/locations.h"

/* Each function here adds to `text`. */
struct identity {
	struct comparison *comparison;
	uint32_t side;
	bool keeps_parts; /* clones and cold parts are functions of their own, as in perf */
	struct buffer text;
};

void identity_add_text(struct identity *identity, const char *text);
void identity_add_number(struct identity *identity, uint64_t number);
void identity_add_binary(struct identity *identity, const struct code_location *location);
void identity_add_function(struct identity *identity, const struct code_location *location);
void identity_add_address(struct identity *identity,
			  const struct code_location *location); /* MATCH_INSTRUCTIONS */
void identity_add_file(struct identity *identity, const struct code_location *location); /* MATCH_LINES */
void identity_add_line(struct identity *identity, const struct code_location *location); /* MATCH_LINES */

/* Where a function is defined: by its file's name or, if `is_exact`, by the whole path and the line. */
void identity_add_definition(struct identity *identity, struct source_location place,
			     bool is_exact); /* MATCH_LINES */

/*
 * Whether all such code of the location's binary has one identity: it has no name and its address means
 * nothing in another build, or one side has no names to match with.
 */
bool identity_is_lumped(const struct identity *identity, const struct code_location *location);

/* Empties `text`, and returns a number that is the same for the same text. */
uint64_t identity_take(struct identity *identity, struct names *known);
