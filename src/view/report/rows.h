/*
 * Sums a profile into the rows of a report's tables. Where one key is the function, two items of different
 * functions never share a row, so items are dealt out by function to shards that are summed side by side.
 */
#pragma once

#include "view/report/report.h"

/* Resolves the report's locations, and sets its chains and each table's rows, in no order yet. */
void report_gather_rows(struct report *report);
