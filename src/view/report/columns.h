/* The columns of a report's plan: those that -s and -F name, and their order. */
#pragma once

#include "view/report/plan.h"

/* `measure` is any kind but COLUMN_KEY. */
bool columns_have(const struct columns *columns, enum column_kind measure);
bool columns_have_latency(const struct columns *columns);
bool columns_have_overhead(const struct columns *columns); /* of any kind, but latency */

/* What the names in a list are looked up in. */
struct column_names {
	struct report_plan *plan; /* gets the new keys */
	const struct header *header;
	bool is_trace_raw;
	bool has_source_classes, keeps_source_keys;
	uint32_t brace_count; /* so far */
};

/* Neither adds a column twice. `option` is for the error, and with `is_fields` measures go before keys. */
void columns_add_all(struct columns *columns, const struct columns *more);
MUST_USE struct error *columns_add_list(struct column_names *names, struct columns *columns, const char *list,
					const char *option, bool is_fields);

/* Adds the names of the measures, between spaces. */
void measures_list(struct buffer *out);

/*
 * Sets the plan's `shown` and `order`. As in perf, -F without "+" replaces the usual columns, and rows then
 * go by the -s keys, not by cost.
 */
void columns_arrange(struct report_plan *plan, const struct report_options *options,
		     const struct columns *sorted, const struct columns *fields);

/* Moves a key from `shown` to `elided`, if its filter admits only one name. A hierarchy keeps its level. */
void columns_elide(struct report_plan *plan, const char *key, const struct name_list *filter);
