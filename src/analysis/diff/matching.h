/*
 * Finds the code of a new recording in an old one: binaries, functions, instructions and source lines. Where
 * the builds are the same, addresses answer; elsewhere the sampled functions are aligned, side by side.
 * Questions come from one thread.
 */
#pragma once

#include "analysis/diff/image_pairs.h"
#include "analysis/diff/line_map.h"
#include "profile/profile.h"

/* Where there are just two recordings. */
enum { OLD, NEW, SIDES };

struct matched_side {
	struct code_store *code;
	const struct profile *profile;
};

struct matching {
	struct image_pairs images;
	struct line_map lines; /* after matching_align() with lines */

	/* Private. */
	struct matched_side sides[SIDES];
	struct symbol_matcher *matcher;
	struct table addresses;
};

/* Pairs the binaries that the two stores have opened so far. */
void matching_init(struct matching *matching, struct matched_side old, struct matched_side new,
		   struct symbol_matcher *matcher);
void matching_deinit(struct matching *matching);

enum match_depth {
	MATCH_FUNCTIONS,
	MATCH_INSTRUCTIONS,
	MATCH_LINES,
	MATCH_INLINED_CALLS, /* their lines too, which may have no code of their own */
};

/* Aligns every function in which either profile has anything, or which is in one of its call chains. */
void matching_align(struct matching *matching, enum match_depth depth);

/* NULL if the function is new. */
const struct symbol *matching_symbol(const struct matching *matching, struct image *new,
				     const struct symbol *symbol);

/* Of the start of an instruction, after matching_align(). No image if the instruction is new. */
struct resolved_address matching_address(const struct matching *matching, struct resolved_address new);
