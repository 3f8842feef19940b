/* The cells of layout advice and of contended cache lines. */
#pragma once

#include "view/cell.h"
#include "view/layout/layout_view.h"

/* Each adds two: a heading, and the figures that follow it. */
void layout_type_title_cells(struct cells *cells, const struct layout_type *type);
void layout_line_title_cells(struct cells *cells, const struct layout_line *line);

/* The code that uses a type; it has no rows if the samples are too few to tell. */
struct cell_table layout_region_table(const struct layout_type *type);

/* The accesses to a line. */
struct cell_table layout_sharer_table(const struct layout_line *line);

/* Adds a cell for each of the remarks that end the advice. */
void layout_footnote_cells(struct cells *cells, const struct layout_view *view);
