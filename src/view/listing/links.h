/* Where a reader can go from a line of a listing. */
#pragma once

#include "view/cell.h"
#include "view/listing/costs.h"

/* Of the jump at a line; NULL if it goes through no table. */
const struct jump_table *line_jump_table(const struct listing *listing, uint32_t line);

/*
 * Adds a cell, with its `code` in `arena`, for each place that branch records say an indirect jump or call
 * went to, or else for each case of its table.
 */
void line_destination_cells(struct cells *cells, const struct listing_costs *costs, uint32_t line,
			    struct arena *arena);

/* Fills `registers`, which has an entry for each line, with those that it may have set for `line` to read. */
void line_find_inputs(const struct listing *listing, uint32_t line, uint64_t *registers);
