/* The options on rows that `report` and `top` both have. Their settings are a struct report_options. */
#pragma once

#include "cli/options/options.h"

extern const struct option table_options[];

/* clang-format off */
#define WIDTHS_OPTION(at) \
	{ 'w', "column-widths", OPTION_TEXT, at, "LIST", "the width of each column; 0 is any" }
/* clang-format on */

/* All that -s and -F take, for --help. */
void columns_list(struct buffer *out);
