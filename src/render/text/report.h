/* A report, and the blocks of --total-cycles, as text in perf's layout. */
#pragma once

#include "render/output.h"
#include "render/text/grid.h"
#include "view/report/blocks.h"
#include "view/report/report.h"

void render_report(struct output *output, struct report *report, const struct grid_style *style);
void render_blocks(struct output *output, const struct blocks *blocks, const struct grid_style *style);

/* The cell of a column that is not a key, in `text`. */
const char *report_measure_text(struct buffer *text, const struct report *report,
				const struct report_table *table, const struct report_row *row,
				enum column_kind kind, bool is_padded);

/* Which letter stands for which branch counter, as comment lines; nothing if there are none. */
void render_counter_legend(struct buffer *out, const struct profile *profile);
