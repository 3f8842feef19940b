/* Tells the reader of a report that its hot functions were built without optimisation. */
#pragma once

#include "view/report/report.h"

/* Adds "walk and 2 more, with 93% of the samples"; false if there are none. It decodes code. */
bool report_word_unoptimised(struct buffer *out, const struct report *report,
			     const struct report_table *table);
