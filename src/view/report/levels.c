/* The columns of each table, and the levels that they make with --hierarchy. */
#include "profile/fields.h"
#include "view/report/steps.h"

bool report_table_has_key(const struct report_table *table, const struct dimension *key)
{
	for (uint32_t i = 0; i < table->events.count; i++)
		if (dimension_applies(key, table->events.events[i]))
			return true;
	return false;
}

static bool has_column(const struct report *report, const struct report_table *table,
		       const struct column *column)
{
	if (column_is_of_source(column->kind))
		return table->source_classes & BIT(column->kind - COLUMN_SOURCE);
	return column->kind != COLUMN_KEY ||
	       report_table_has_key(table, report->plan->keys.items[column->key]);
}

/* Each key begins a level, unless it was typed in the same braces as the one before. */
static void add_levels(struct report *report, struct report_table *table)
{
	const struct column *before = NULL;
	struct buffer title = { 0 };

	vec_for_each (column, &report->plan->shown) {
		if (!column_has_level(column->kind) || !has_column(report, table, column))
			continue;
		bool joins = before && (column->kind == COLUMN_IPC ||
					(column->braces && column->braces == before->braces));
		table->last_level += before && !joins;
		table->columns[table->column_count] = *column;
		table->columns[table->column_count++].level = table->last_level;
		if (column->kind == COLUMN_KEY)
			table->key_levels[column->key] = table->last_level;
		buffer_printf(&title, "%s%s",
			      joins    ? "+"
			      : before ? " / "
				       : "",
			      column->title + strspn(column->title, " "));
		before = column;
	}
	table->levels_title = buffer_move_to_arena(&title, &report->arena);
}

/* A class without samples has no column. */
static void find_source_classes(const struct profile *profile, struct report_table *table)
{
	array_for_each (hit, profile->hits, profile->hit_count) {
		unsigned classes[SOURCE_ASPECTS];

		if (event_set_column(table->events, hit->key.context.event) == NO_INDEX)
			continue;
		source_classify(profile_data_source(profile, hit), classes);
		array_for_each (class, classes, SOURCE_ASPECTS)
			table->source_classes |= BIT(*class);
	}
}

void report_choose_columns(struct report *report, struct report_table *table)
{
	const struct report_plan *plan = report->plan;

	if (plan->has_rare_sums)
		find_source_classes(report->profile, table);
	table->columns = arena_array(&report->arena, struct column, plan->shown.count);
	table->key_levels = arena_array(&report->arena, uint32_t, plan->keys.count);
	vec_for_each (column, &plan->shown)
		if (has_column(report, table, column) &&
		    !(plan->is_hierarchy && column_has_level(column->kind)))
			table->columns[table->column_count++] = *column;
	if (plan->is_hierarchy)
		add_levels(report, table);
}

unsigned report_row_traits(const struct report *report, const struct report_table *table,
			   const struct report_row *row)
{
	unsigned traits = 0;

	for (uint32_t i = 0; i < report->plan->keys.count; i++)
		traits |= table->key_levels[i] <= row->level ? report->plan->keys.items[i]->traits : 0;
	return traits;
}

/* Level by level, each row takes the next free places under the one above it. */
void report_nest_rows(struct report_table *table)
{
	if (!table->last_level)
		return;
	struct report_row **nested = xreallocarray(NULL, table->rows.count, sizeof *nested);
	uint32_t next_on_top = 0;

	vec_for_each (row, &table->rows)
		for (struct report_row *above = (*row)->above; above; above = above->above)
			above->below_count++;
	for (uint32_t level = 0; level <= table->last_level; level++) {
		vec_for_each (row, &table->rows) {
			uint32_t *next = (*row)->above ? &(*row)->above->next_place : &next_on_top;

			if ((*row)->level != level)
				continue;
			nested[*next] = *row;
			(*row)->next_place = *next + 1;
			*next += 1 + (*row)->below_count;
		}
	}
	free(table->rows.items);
	table->rows.items = nested;
	table->rows.capacity = table->rows.count;
}
