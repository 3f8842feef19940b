#include "render/json/report.h"

#include "render/json/parts.h"
#include "view/report/call_tree.h"

static void write_calls(struct json *json, const struct call_node *node)
{
	json_begin_array(json, "calls");
	for (uint32_t i = 0; i < node->child_count; i++) {
		const struct call_node *child = &node->children[i];

		json_begin_object(json, NULL);
		json_string(json, "name", child->text);
		json_tally(json, child->total);
		json_number(json, "percent", child->percent);
		if (child->history)
			json_string(json, "history", child->history);
		write_calls(json, child);
		json_end_object(json);
	}
	json_end_array(json);
}

void render_keys_json(struct json *json, const struct report_plan *plan, const char *const *cells)
{
	if (!cells) {
		json_null(json, "keys");
		return;
	}
	json_begin_object(json, "keys");
	for (uint32_t i = 0; i < plan->keys.count; i++) {
		const char *cell = cells[i];

		cell += plan->keys.items[i]->traits & KEY_SHOWS_SYMBOL ? LEVEL_PREFIX_LENGTH
								       : strspn(cell, " ");
		json_string(json, plan->keys.items[i]->name, cell);
	}
	json_end_object(json);
}

static void write_row(struct json *json, struct report *report, const struct report_table *table,
		      const struct report_row *row)
{
	const struct report_plan *plan = report->plan;

	json_begin_object(json, NULL);
	render_keys_json(json, plan, row->cells);
	json_begin_array(json, "counts");
	for (uint32_t i = 0; i < table->events.count; i++) {
		json_begin_inline_object(json);
		json_tally(json, row->sums[i].self);
		json_count(json, "weight", row->sums[i].weight);
		json_number(json, "percent", report_measure(report, table, row, COLUMN_OVERHEAD, i));
		if (plan->with_children) {
			json_count(json, "children_period", row->sums[i].with_children);
			json_number(json, "children_percent",
				    report_measure(report, table, row, COLUMN_CHILDREN, i));
		}
		json_end_object(json);
	}
	json_end_array(json);
	if (row->ipc > 0) {
		json_number(json, "ipc", row->ipc);
		json_number(json, "coverage", row->coverage);
	}
	if (plan->chains.style != CHAIN_NONE) {
		struct arena arena = { 0 };

		if (row->occurrences.count && table->events.count > 1)
			json_string(json, "calls_event", table->events.events[row->graph_column]->name);
		write_calls(json, call_tree_build(report, table, row, &plan->chains, &arena));
		arena_deinit(&arena);
	}
	json_end_object(json);
}

void render_report_json(struct json *json, struct output *output, struct report *report)
{
	json_string(json, "counted", report->plan->of_branches ? "branches" : "samples");
	json_bool(json, "skid_corrected", report->skid_note);
	json_begin_array(json, "tables");
	vec_for_each (table, &report->tables) {
		json_begin_object(json, NULL);
		json_begin_array(json, "events");
		for (uint32_t i = 0; i < table->events.count; i++) {
			json_begin_object(json, NULL);
			json_string(json, "name", table->events.events[i]->name);
			json_tally(json, table->totals[i].self);
			json_count(json, "weight", table->totals[i].weight);
			json_end_object(json);
		}
		json_end_array(json);
		json_count(json, "hidden_rows", table->hidden_rows);
		json_begin_array(json, "rows");
		for (size_t i = 0; i < table->rows.count && output_trickle(output); i++)
			write_row(json, report, table, table->rows.items[i]);
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_end(struct json *json, const char *key, const struct code_location *location)
{
	if (!location) {
		json_null(json, key);
		return;
	}
	json_begin_object(json, key);
	json_address(json, "address", location->resolved.address);
	json_source_place(json, location->line);
	json_end_object(json);
}

static void write_block(struct json *json, const struct block_row *row, const struct profile *profile,
			uint32_t event)
{
	json_begin_object(json, NULL);
	json_string(json, "dso", row->binary);
	json_string(json, "symbol", row->function);
	write_end(json, "last", row->last);
	json_number(json, "percent", row->percent);
	json_number(json, "average_percent", row->average_percent);
	json_run_sums(json, &row->sums, profile, event);
	json_begin_array(json, "runs");
	for (const struct block_run *run = row->runs; run < row->runs + row->run_count; run++) {
		json_begin_object(json, NULL);
		write_end(json, "first", run->first);
		json_number(json, "percent", run->percent);
		json_run_sums(json, &run->sums, profile, event);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

void render_blocks_json(struct json *json, const struct blocks *blocks)
{
	json_begin_array(json, "tables");
	vec_for_each (table, &blocks->tables) {
		json_begin_object(json, NULL);
		json_string(json, "event", table->event->name);
		json_count(json, "cycles", table->cycles);
		json_begin_array(json, "blocks");
		vec_for_each (row, &table->rows)
			write_block(json, row, blocks->keys.profile, table->event->index);
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
}
