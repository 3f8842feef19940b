/*
 * The order of a report's rows. It is total, so that it depends neither on threads nor on addresses in
 * memory.
 */
#pragma once

#include "view/report/report.h"

void report_order_rows(const struct report *report, struct report_table *table);
