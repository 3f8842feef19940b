/* The options on rows that `report` and `top` both have. Their settings are a struct report_options. */
#pragma once

#include "cli/options/options.h"

extern const struct option table_options[];

/* All that -s and -F take, for --help. */
void columns_list(struct buffer *out);
