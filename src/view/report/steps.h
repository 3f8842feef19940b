/* The steps of report_build() that have files of their own. */
#pragma once

#include "view/report/report.h"

struct report_places {
	/* Of the report's locations: each edge's two, or each hit's and then those of its stack. */
	VEC(uint32_t) numbers;
	struct hit_places {
		const struct code_location *own;
		const struct code_location *parent; /* may be NULL */
		uint32_t chain; /* NO_INDEX if it has none */
	} * hits;
};

/* levels.c: sets a table's columns, and their levels. */
void report_choose_columns(struct report *report, struct report_table *table);

/* levels.c, once the rows are in order: moves those of a hierarchy under the row that sums them. */
void report_nest_rows(struct report_table *table);

/* places.c: resolves the report's locations, and sets its chains. */
void report_find_places(struct report *report, struct report_places *places);
void report_places_deinit(struct report_places *places);

static inline const struct code_location *location_numbered(const struct report *report,
							    const struct report_places *places, size_t index)
{
	return table_at(&report->locations.table, places->numbers.items[index]);
}

/* --dsos, --symbols, --symbol-filter and -U. */
bool report_admits(const struct report *report, const struct code_location *location);

/* What is charged to a line of the user's, which may be NULL, also passes with that line. */
static inline bool report_admits_with_line(const struct report *report, const struct code_location *location,
					   const struct code_location *own_line)
{
	return report_admits(report, location) || (own_line && report_admits(report, own_line));
}

/* rows.c: takes that step, and sets each table's rows, in no order yet. */
void report_gather_rows(struct report *report);

/* order.c: the order is total, so neither threads nor addresses in memory affect it. */
void report_order_rows(const struct report *report, struct report_table *table);
