/* The cells of the tables of `hotlens diff`. Those that perf has keep its columns. */
#pragma once

#include "view/cell.h"
#include "view/diff/cycles.h"
#include "view/diff/table.h"

struct diff_columns {
	const struct diff *diff;
	bool shows_period, shows_formula;
};

/* `columns` outlives the result. */
struct cell_table diff_cell_table(const struct diff_columns *columns, const struct diff_table *table);
struct cell_table cycles_cell_table(const struct cycles_diff *diff, const struct cycles_table *table);

/* A period, which is a count unless it is in nanoseconds. */
void word_cost(struct buffer *out, bool is_time, double cost);

/* "-37.0% (95% interval: -42.9% to -30.5%)", and whether that is noise. */
void word_change(struct buffer *out, const struct change *change);

/* What a side had in one run. */
void word_figure(struct buffer *out, const struct run_figure *figure, int side);

/* The change, its interval and the verdict. */
void add_change_cells(struct cells *cells, const struct change *change, bool is_regression);
