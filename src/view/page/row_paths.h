/*
 * The rows that each of a report's chains counts for. Those that it counts for inclusively are a path from
 * the root of a tree, in the order of the table, so chains with the same callers share it.
 */
#pragma once

#include "view/report/report.h"

struct row_node {
	uint32_t parent, row;
	uint32_t last_child;
};

struct row_paths {
	struct chain_rows {
		uint32_t own; /* NO_INDEX if the page lacks that row */
		uint32_t node;
	} * chains;
	VEC(struct row_node) nodes; /* the first is the root, and the others follow their parents */
	const struct report *report;
};

/* The report keeps occurrences. */
void row_paths_init(struct row_paths *paths, const struct report *report);
void row_paths_deinit(struct row_paths *paths);

/* Adds the rows that the page has of one event's table. They are numbered from 0. */
void row_paths_add(struct row_paths *paths, const struct report_row *const *rows, size_t count);
