/* The page's other tables: of functions as written, the user's own lines, data, and with --wall of waits. */
#pragma once

#include "view/page/hit_times.h"
#include "view/report/cells.h"

enum { TABLE_AS_WRITTEN, TABLE_OF_OWN_LINES, TABLE_OF_DATA, TABLE_OF_STATES, TABLE_OF_LOCKS, SOURCE_TABLES };

struct source_tables {
	struct report_plan plans[SOURCE_TABLES];
	struct report reports[SOURCE_TABLES];
	size_t count; /* of those that the recording has */
};

/* One event's part of one. */
struct source_table {
	const struct report *report;
	const struct report_table *table;
	VEC(const struct report_row *) rows; /* the costliest */
	struct cells omitted; /* a cell for each sentence on the others */
};

/* `options` are those of the table of functions. Deinitialise the tables whether or not this fails. */
MUST_USE struct error *source_tables_init(struct source_tables *tables, struct report_options options,
					  const struct recording_info *recording, struct profile_spec *spec);
void source_tables_build(struct source_tables *tables, struct code_store *code,
			 const struct profile *profile);
void source_tables_deinit(struct source_tables *tables);

/* `index` is that of the event among those that have samples. `peaks`, of its rows, may be NULL. */
void source_table_init(struct source_table *table, const struct report *report, size_t index,
		       const struct row_peak *peaks);
void source_table_deinit(struct source_table *table);

struct cell_table source_table_cells(const struct source_table *table);

/* Where a row leads: to the user's line, or else to its costliest place. */
static inline const struct code_location *source_row_place(const struct report_row *row)
{
	return row->item.own_line ? row->item.own_line : row->item.location;
}
