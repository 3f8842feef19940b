/* A diff of two sides in a few rows, for a pull request: whole runs, the total, and what changed most. */
#pragma once

#include "view/diff/cells.h"

enum { MOST_BRIEF_ROWS = 10 };

struct brief_diff {
	const struct diff *diff;
	const struct diff_table *table;
	size_t figure_count;
	const struct diff_row *rows[MOST_BRIEF_ROWS];
	size_t row_count;
	size_t changes_left_out; /* significant rows that found no room */
};

/* `table` is NULL for a diff that has none. Fills `brief`, which outlives the result. */
struct cell_table brief_cell_table(struct brief_diff *brief, const struct diff *diff,
				   const struct diff_table *table);
