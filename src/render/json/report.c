/* A report, and the blocks of --total-cycles. */
#include "render/json/documents.h"

static void write_calls(struct json *json, const struct call_node *node)
{
	json_each_index (json, "calls", i, node->child_count) {
		const struct call_node *child = &node->children[i];

		json_string(json, "name", child->text);
		json_tally(json, child->total);
		json_number(json, "percent", child->percent);
		if (child->history)
			json_string(json, "history", child->history);
		write_calls(json, child);
	}
}

/* The cells of `inline` and `ownline` have only the ends of paths. */
static void write_sources(struct json *json, const struct report *report, const struct item *item,
			  unsigned traits)
{
	const struct written_function *function = written_function_at(&report->keys.written, item->location);

	if (traits & KEY_IS_WRITTEN_FUNCTION && json_begin_object_if(json, "function", function)) {
		json_string(json, "name", function->name);
		json_source_place(json, function->definition);
		json_end_object(json);
	}
	if (traits & KEY_IS_OWN_LINE && json_begin_object_if(json, "own_line", item->own_line)) {
		json_source_place(json, item->own_line->line);
		json_end_object(json);
	}
}

static void write_keys(struct json *json, const struct report_plan *plan, const struct report_table *table,
		       const struct report_row *row)
{
	json_begin_object(json, "keys");
	for (uint32_t i = 0; i < plan->keys.count; i++) {
		const struct dimension *key = plan->keys.items[i];

		if (table->key_levels[i] <= row->level && report_table_has_key(table, key))
			json_string(json, key->name, sort_key_bare_text(key, row->cells[i]));
	}
	json_end_object(json);
}

static void write_rare_measures(struct json *json, const struct report *report,
				const struct report_table *table, const struct report_row *row,
				uint32_t event)
{
	array_for_each (column, table->columns, table->column_count)
		if (column_is_of_mode(column->kind) || column->kind == COLUMN_WEIGHT2 ||
		    column->kind == COLUMN_WEIGHT3 || column_is_of_source(column->kind))
			json_number(json, column_is_of_source(column->kind) ? column->title : column->name,
				    report_measure(report, table, row, column->kind, event));
}

static void write_row(struct json *json, struct report *report, const struct report_table *table,
		      const struct report_row *row)
{
	const struct report_plan *plan = report->plan;

	write_keys(json, plan, table, row);
	write_sources(json, report, &row->item, report_row_traits(report, table, row));
	json_each_inline (json, "counts", i, table->events.count) {
		json_tally(json, row->sums[i].self);
		json_count(json, "weight", row->sums[i].weight);
		json_number(json, "percent", report_measure(report, table, row, COLUMN_OVERHEAD, i));
		if (report->profile->wait_sites)
			json_count(json, "idle_period", row->sums[i].idle);
		if (plan->with_children) {
			json_count(json, "children_period", row->sums[i].with_children);
			json_number(json, "children_percent",
				    report_measure(report, table, row, COLUMN_CHILDREN, i));
		}
		if (plan->latency != LATENCY_NONE)
			json_number(json, "latency_percent",
				    report_measure(report, table, row, COLUMN_LATENCY, i));
		if (plan->latency != LATENCY_NONE && plan->with_children)
			json_number(json, "children_latency_percent",
				    report_measure(report, table, row, COLUMN_LATENCY_CHILDREN, i));
		write_rare_measures(json, report, table, row, i);
	}
	if (row->ipc > 0) {
		json_number(json, "ipc", row->ipc);
		json_number(json, "coverage", row->coverage);
	}
	if (plan->chains.style != CHAIN_NONE && report_row_is_leaf(table, row)) {
		struct arena arena = { 0 };

		if (row->occurrences.count && table->events.count > 1)
			json_string(json, "calls_event", table->events.events[row->graph_column]->name);
		write_calls(json, call_tree_build(report, table, row, &plan->chains, &arena));
		arena_deinit(&arena);
	}
}

/* In a hierarchy, each row has those below it as its own "rows". */
static void write_rows(struct json *json, struct report *report, const struct report_table *table,
		       struct range rows, struct output *output)
{
	json_begin_array(json, "rows");
	for (size_t i = rows.start; i < rows.end && output_trickle(output); i++) {
		const struct report_row *row = table->rows.items[i];

		json_begin_object(json, NULL);
		write_row(json, report, table, row);
		if (!report_row_is_leaf(table, row))
			write_rows(json, report, table, (struct range){ i + 1, i + 1 + row->below_count },
				   output);
		json_end_object(json);
		i += row->below_count;
	}
	json_end_array(json);
}

void render_report_json(struct json *json, struct output *output, struct report *report)
{
	json_string(json, "counted", report->plan->of_branches ? "branches" : "samples");
	json_bool(json, "skid_corrected", report->skid_note);
	json_each (json, "tables", table, &report->tables) {
		json_each_index (json, "events", i, table->events.count) {
			json_string(json, "name", table->events.events[i]->name);
			json_tally(json, table->totals[i].self);
			json_count(json, "weight", table->totals[i].weight);
		}
		if (table->bursts)
			json_bool(json, "traced", true);
		if (table->has_lent_callers)
			json_bool(json, "borrowed_calls", true);
		json_count(json, "hidden_rows", table->hidden_rows);
		write_rows(json, report, table, (struct range){ 0, table->rows.count }, output);
	}
}

void render_thread_counts_json(struct json *json, const struct thread_counts *counts)
{
	json_each_index (json, "threads", index, counts->threads.count) {
		const struct counted_thread *thread = table_at(&counts->threads, index);

		json_count(json, "pid", thread->key.pid);
		json_count(json, "tid", thread->key.tid);
		json_each_inline (json, "counts", i, counts->events.count) {
			json_string(json, "event", counts->events.items[i]->name);
			json_count(json, "value", thread->values[i]);
		}
	}
}

static void write_end(struct json *json, const char *key, const struct code_location *location)
{
	if (!json_begin_object_if(json, key, location))
		return;
	json_address(json, "address", location->resolved.address);
	json_source_place(json, location->line);
	json_end_object(json);
}

static void write_block(struct json *json, const struct block_row *row, const struct profile *profile,
			uint32_t event)
{
	json_string(json, "dso", row->binary);
	json_string(json, "symbol", row->function);
	write_end(json, "last", row->last);
	json_number(json, "percent", row->percent);
	json_number(json, "average_percent", row->average_percent);
	json_run_sums(json, &row->sums, profile, event);
	json_each_index (json, "runs", i, row->run_count) {
		write_end(json, "first", row->runs[i].first);
		json_number(json, "percent", row->runs[i].percent);
		json_run_sums(json, &row->runs[i].sums, profile, event);
	}
}

void render_blocks_json(struct json *json, const struct blocks *blocks)
{
	json_each (json, "tables", table, &blocks->tables) {
		json_string(json, "event", table->event->name);
		json_count(json, "cycles", table->cycles);
		json_each (json, "blocks", row, &table->rows)
			write_block(json, row, blocks->keys.profile, table->event->index);
	}
}
