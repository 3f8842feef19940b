/*
 * Which of a report's rows and call-graph nodes are on show. Rows and nodes are known by a hash of their
 * texts, so that folds and the cursor outlast the report, which a live profile makes anew at each refresh.
 */
#pragma once

#include "view/report/call_tree.h"

/* Keeps the rows that have one text in a column, or with one binary, or in the kernel. */
struct zoom {
	enum zoom_kind { ZOOM_COLUMN, ZOOM_BINARY, ZOOM_KERNEL, ZOOM_TEXT } kind;
	uint32_t key; /* ZOOM_COLUMN */
	const struct image *image; /* ZOOM_BINARY */
	char *text; /* the cell, a part of any cell, or else words for the title */
};

struct shown_row {
	const struct report_row *row;
	const struct call_node *node; /* NULL for the row itself */
	uint64_t identity;
	uint32_t depth;
	bool starts_branch; /* its cost is not that of the node above */
	bool can_open, is_open;
	const struct call_path *path; /* with -g flat or folded, the chain that starts here */
	size_t index; /* of the row itself, in the table */
};

struct report_rows {
	VEC(struct zoom) zooms; /* one of a kind at most, the latest last */
	double percent_limit;
	bool opens_all; /* what is not in `folds` */
	VEC(struct shown_row) shown;
	size_t row_count, unfiltered_count; /* of the report's rows of the last level, open or not */
	double percent; /* the overhead of those that the filters leave */
	struct report *report;
	const struct report_table *table; /* NULL if there are no samples */

	/* Private. */
	struct table folds, trees;
	struct arena arena;
};

void report_rows_init(struct report_rows *rows);
void report_rows_deinit(struct report_rows *rows);

/* `table` may be NULL. */
void report_rows_set_table(struct report_rows *rows, struct report *report, const struct report_table *table);

/* Fills `shown`; call it after any change. */
void report_rows_arrange(struct report_rows *rows);

/* With `is_deep`, all that lies under the row too. */
void report_rows_fold(struct report_rows *rows, const struct shown_row *shown, bool opens, bool is_deep);
void report_rows_fold_all(struct report_rows *rows, bool opens);

/* False if there was no such zoom. */
bool report_rows_unzoom(struct report_rows *rows, enum zoom_kind kind);
