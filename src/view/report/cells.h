/* The cells of a report, of its call graphs, and of the blocks of --total-cycles. */
#pragma once

#include "view/cell.h"
#include "view/report/blocks.h"
#include "view/report/call_tree.h"

/* A group's events stand side by side in one cell. With no `row`, the cells have only their titles. */
void report_row_cells(struct cells *cells, const struct report *report, const struct report_table *table,
		      const struct report_row *row);

/* Those of one level of a hierarchy, likewise. */
void report_level_titles(struct cells *cells, const struct report *report, const struct report_table *table,
			 uint32_t level);

/* As report_row_cells(), but the keys of a hierarchy's levels share one column. */
void report_tree_cells(struct cells *cells, const struct report *report, const struct report_table *table,
		       const struct report_row *row);

/* What the chains through a frame, or one whole chain, cost. */
void call_cost_cell(struct cells *cells, const struct chain_options *options, struct tally tally,
		    double percent);

/* A frame with its history, after `lead`. */
void call_frame_cells(struct cells *cells, const char *lead, const struct call_node *node);

/* A block that has several starts has a line for each under its own, unless the cells are bare. */
struct cell_table block_cell_table(const struct blocks *blocks, const struct block_table *table);

/* Adds a cell for each sentence on what a table of so many rows leaves out. `share` is their cost. */
void report_word_omitted_rows(struct cells *sentences, const struct report_table *table, size_t shown,
			      double share);

/* With --wall, adds how the threads' time divides among the states. Returns whether it did. */
bool report_word_states(struct buffer *out, const struct report *report);
