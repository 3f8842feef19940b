/* A report, and the blocks of --total-cycles, as text in perf's layout. */
#pragma once

#include "render/grid.h"
#include "render/output.h"
#include "view/blocks.h"
#include "view/report/report.h"

void render_report(struct output *output, struct report *report, const struct grid_style *style);
void render_blocks(struct output *output, const struct blocks *blocks, const struct study *study,
		   const struct grid_style *style);

/* Which letter stands for which branch counter, as comment lines; nothing if there are none. */
void render_counter_legend(struct buffer *out, const struct profile *profile);
