#include "view/page/source_tables.h"

enum { MOST_SOURCE_ROWS = 1000 }; /* by their own cost; and as many by that with their callees */

struct error *source_tables_init(struct source_tables *tables, struct report_options options,
				 const struct recording_info *recording, struct profile_spec *spec)
{
	static const char *const keys[SOURCE_TABLES] = { "inline", "ownline", "data", "state,idle", "lock" };
	struct error *error = NULL;

	options.holds_hint_back = true;
	tables->count = recording->header->wall ? SOURCE_TABLES : TABLE_OF_STATES;
	for (size_t i = 0; i < tables->count && !error; i++) {
		options.children = i < TABLE_OF_STATES ? options.children : CHOICE_NO;
		options.sort = keys[i];
		error = report_plan_make(&tables->plans[i], &options, recording);
		spec_add(spec, &tables->plans[i].spec);
	}
	return error;
}

void source_tables_build(struct source_tables *tables, struct code_store *code, const struct profile *profile)
{
	for (size_t i = 0; i < tables->count; i++)
		report_build(&tables->reports[i], code, profile, &tables->plans[i]);
}

void source_tables_deinit(struct source_tables *tables)
{
	for (size_t i = 0; i < SOURCE_TABLES; i++) {
		if (tables->reports[i].plan)
			report_deinit(&tables->reports[i]);
		report_plan_deinit(&tables->plans[i]);
	}
}

static bool *hottest_by_own_cost(const struct report_table *table)
{
	size_t count = table->rows.count;
	struct ordered *order = xreallocarray(NULL, count, sizeof *order);
	bool *is_hot = xcalloc(count, sizeof *is_hot);

	for (size_t i = 0; i < count; i++)
		order[i] = (struct ordered){ ~table->rows.items[i]->sums->self.period, i };
	sort_ordered(order, count);
	for (size_t i = 0; i < MIN(count, MOST_SOURCE_ROWS); i++)
		is_hot[order[i].index] = true;
	free(order);
	return is_hot;
}

void source_table_init(struct source_table *table, const struct report *report, size_t index,
		       const struct row_peak *peaks)
{
	const struct report_table *all = &report->tables.items[index];
	bool *is_hot = hottest_by_own_cost(all);
	double share = 0;

	*table = (struct source_table){ report, .table = all };
	for (size_t i = 0; i < all->rows.count; i++) {
		if (i < MOST_SOURCE_ROWS || is_hot[i] || (peaks && peaks[i].inclusive >= LEAST_PEAK))
			vec_push(&table->rows, all->rows.items[i]);
		else
			share += report_measure(report, all, all->rows.items[i], COLUMN_OVERHEAD, 0);
	}
	report_word_omitted_rows(&table->omitted, all, table->rows.count, share);
	free(is_hot);
}

void source_table_deinit(struct source_table *table)
{
	vec_deinit(&table->rows);
	cells_deinit(&table->omitted);
}

static void fill_source_row(struct cells *cells, const struct cell_table *rows, size_t index)
{
	const struct source_table *table = rows->view;

	report_row_cells(cells, table->report, table->table,
			 index < rows->count ? table->rows.items[index] : NULL);
}

struct cell_table source_table_cells(const struct source_table *table)
{
	return (struct cell_table){ fill_source_row, table->rows.count, .view = table };
}
