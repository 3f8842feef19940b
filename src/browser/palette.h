/* The colours that perf's configuration chooses for the browser. */
#pragma once

#include "base/util.h"

/* In the order of their names. */
enum colour_role {
	COLOUR_TOP,
	COLOUR_MEDIUM,
	COLOUR_NORMAL,
	COLOUR_SELECTED,
	COLOUR_ARROWS,
	COLOUR_ADDRESS,
	COLOUR_ROOT,
	COLOUR_ROLES
};

#define COLOUR_ROLE_NAMES "top medium normal selected jump_arrows addr root"

/* By the terminal's numbers, from 0 to 15; -1 for its default. */
struct colour_pair {
	bool is_set;
	short front, behind;
};

/* A zeroed one chooses none. */
struct palette {
	struct colour_pair pairs[COLOUR_ROLES];
};

/* "red, default". False, and the pair is not set, if `text` is no such thing. */
bool colour_pair_parse(struct colour_pair *pair, const char *text);
