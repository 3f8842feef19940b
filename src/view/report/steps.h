/* The steps of report_build() that have files of their own. */
#pragma once

#include "view/report/report.h"

/* rows.c: resolves the report's locations, and sets its chains and each table's rows, in no order yet. */
void report_gather_rows(struct report *report);

/* order.c: the order is total, so neither threads nor addresses in memory affect it. */
void report_order_rows(const struct report *report, struct report_table *table);
