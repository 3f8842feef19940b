/* The call chains under a row of a report, as text in perf's layouts. */
#pragma once

#include "view/report/report.h"

void render_call_graph(struct buffer *out, struct report *report, const struct report_table *table,
		       const struct report_row *row, bool uses_colour);
