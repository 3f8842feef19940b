/* The order of a report's rows. It is total, so neither threads nor addresses in memory affect it. */
#pragma once

#include "view/report/report.h"

void report_order_rows(const struct report *report, struct report_table *table);
