/* The views of `hotlens diff`. */
#include "render/json/documents.h"
#include "view/diff/notes.h"

void render_recordings_json(struct json *json, const struct comparison *comparison)
{
	json_each_index (json, "recordings", i, comparison->side_count) {
		const struct recording_info *recording = comparison->sides[i].recording;

		json_string(json, "path", recording->path);
		json_count(json, "lost_samples", recording->lost_samples);
		json_count(json, "runs", recording->merged_count);
		if (recording->folder)
			json_string(json, "folder", recording->folder);
		if (comparison->sides[i].command)
			json_string(json, "command", comparison->sides[i].command);
	}
}

static void write_change(struct json *json, const struct change *change)
{
	json_begin_object(json, "change");
	json_number(json, "percent", change->percent);
	json_number(json, "low", change->low);
	json_number(json, "high", change->high);
	json_bool(json, "significant", change->is_significant);
	json_end_object(json);
}

static void write_result(struct json *json, enum diff_method method, double result)
{
	if (method == DIFF_WEIGHTED && fabs(result) < (double)INT64_MAX)
		json_integer(json, "result", (int64_t)result);
	else if (method != DIFF_CHANGE)
		json_number(json, "result", result);
}

static void write_sides(struct json *json, const struct diff *diff, const struct diff_row *row)
{
	json_each_index (json, "sides", i, diff->comparison->side_count) {
		const struct diff_entry *entry = &row->entries[i];

		json_tally(json, entry->tally);
		json_number(json, "percent", entry->percent);
		json_number(json, "cost", entry->cost);
		json_count(json, "runs", entry->kept.runs);
		if (row->cells) {
			json_keys(json, diff->plan, entry->cells);
			json_count(json, "joined_rows", entry->row_count);
		}
		if (row->cells && diff->options->normalizes)
			json_number(json, "normalized_period", entry->cost);
		if (i && row->cells)
			write_result(json, diff->options->method, entry->result);
		if (i) {
			write_change(json, &entry->change);
			json_bool(json, "regression", entry->is_regression);
		}
	}
}

void render_run_figures_json(struct json *json, const struct run_figures *figures, bool is_clear)
{
	json_bool(json, "clear", is_clear);
	json_each_index (json, "measures", i, RUN_FIGURES) {
		const struct run_figure *figure = &figures->items[i];

		json_string(json, "name", figure->name);
		json_each_index (json, "sides", side, SIDES) {
			json_number(json, "value", figure->change.sides[side].mean);
			json_count(json, "runs", figure->change.sides[side].runs);
			if (side) {
				write_change(json, &figure->change);
				json_bool(json, "regression", figure->is_regression);
			}
		}
	}
}

static void write_notes(struct json *json, const struct diff *diff, const struct diff_table *table)
{
	struct diff_notes notes = { 0 };

	diff_note_table(&notes, diff, table);
	json_begin_array(json, "notes");
	vec_for_each (sentence, &notes.sentences)
		json_string(json, NULL, *sentence);
	json_end_array(json);
	diff_notes_deinit(&notes);
}

void render_diff_json(struct json *json, struct output *output, const struct diff *diff)
{
	json_string(json, "compute", diff_method_name(diff->options->method));
	json_bool(json, "normalized", diff->options->normalizes);
	if (diff_has_children(diff))
		json_bool(json, "children", true);
	json_count(json, "regressions", diff->regressions);
	if (diff->doubt)
		json_string(json, "undecided", diff->doubt);
	json_each (json, "tables", table, &diff->tables) {
		json_string(json, "event", table->match->events[0]->name);
		write_notes(json, diff, table);
		if (table->is_traced)
			json_bool(json, "traced", true);
		json_begin_object(json, "total");
		write_sides(json, diff, &table->sum);
		json_end_object(json);
		json_count(json, "hidden_rows", table->hidden_rows);
		json_each_index (json, "rows", i, output_trickle(output) ? table->rows.count : 0)
			write_sides(json, diff, &table->rows.items[i]);
	}
}

static void write_block(struct json *json, const struct cycles_diff *diff, const struct cycles_table *table,
			const struct cycles_row *row, uint32_t side)
{
	const struct cycles_entry *entry = &row->entries[side];

	if (!json_begin_object_if(json, NULL, entry->block))
		return;
	json_string(json, "range", entry->block->range);
	json_address(json, "address", entry->block->last->resolved.address);
	json_source_place(json, entry->block->last->line);
	json_run_sums(json, &entry->block->sums, diff->comparison->sides[side].profile,
		      table->events[side]->index);
	if (side && row->entries->block)
		json_integer(json, "difference", entry->difference);
	if (side && row->entries->block && diff->has_spread)
		json_number(json, "standard_error", entry->error);
	if (diff->has_spread) {
		json_begin_array(json, "quantiles");
		for (size_t i = 0; i < CYCLE_QUANTILES; i++)
			json_count(json, NULL, entry->quantiles[i]);
		json_end_array(json);
	}
	json_end_object(json);
}

void render_cycles_diff_json(struct json *json, const struct cycles_diff *diff)
{
	json_each (json, "tables", table, &diff->tables) {
		json_string(json, "event", table->events[0]->name);
		json_each (json, "blocks", row, &table->rows) {
			json_string(json, "dso", row->block->binary);
			json_string(json, "symbol", row->block->function);
			json_number(json, "baseline_percent", row->baseline_percent);
			json_begin_array(json, "sides");
			for (uint32_t i = 0; i < diff->comparison->side_count; i++)
				write_block(json, diff, table, row, i);
			json_end_array(json);
		}
	}
}

static void write_frame(struct json *json, const char *key, struct stream_frame frame)
{
	json_begin_object(json, key);
	json_string(json, "symbol", frame.function);
	json_string(json, "srcline", frame.line);
	json_end_object(json);
}

static void write_stream(struct json *json, const struct hot_stream *stream)
{
	if (!json_begin_object_if(json, NULL, stream->tally.samples))
		return;
	json_tally(json, stream->tally);
	json_number(json, "percent", stream->percent);
	json_count(json, "cycles", stream->cycles);
	write_frame(json, "sampled", stream->sampled);
	json_begin_array(json, "frames");
	for (uint32_t i = 0; i < stream->depth; i++)
		write_frame(json, NULL, stream->frames[i]);
	json_end_array(json);
	json_end_object(json);
}

void render_stream_diff_json(struct json *json, const struct stream_diff *diff)
{
	json_each (json, "tables", table, &diff->tables) {
		json_string(json, "event", table->events[0]->name);
		json_each (json, "streams", pair, &table->pairs) {
			json_begin_array(json, "sides");
			write_stream(json, &pair->sides[OLD]);
			write_stream(json, &pair->sides[NEW]);
			json_end_array(json);
		}
	}
}

static void write_instruction(struct json *json, const struct listing_costs *costs, uint32_t index)
{
	if (!json_begin_object_if(json, NULL, index != NO_INDEX))
		return;
	const struct listing_line *line = &costs->listing->lines[index];
	json_address(json, "address", line->insn->address);
	json_string(json, "mnemonic", line->text.mnemonic);
	json_string(json, "operands", line->text.operands);
	if (insn_has_target(line->insn))
		json_address(json, "target", line->insn->target);
	if (line->source)
		json_source_place(json, line->source->place);
	json_tally(json, *costs_at(costs, costs->of_lines, index));
	json_end_object(json);
}

static void write_function(struct json *json, const struct paired_listing *paired, size_t side)
{
	const struct listing *listing = paired->costs[side].listing;

	json_string(json, "dso", listing ? listing->function.image->name : NULL);
	json_string(json, "symbol", listing ? listing->name : NULL);
	json_string(json, "asked_for_inlined", paired->costs[side].only_inlined);
	json_tally(json, paired->totals[side]);
	if (side)
		write_change(json, &paired->change);
}

void render_listing_diff_json(struct json *json, const struct listing_diff *diff)
{
	static const char *const fates[] = { "same", "changed", "removed", "added" };

	json_each (json, "functions", paired, &diff->functions) {
		json_string(json, "event", paired->match->events[0]->name);
		json_each_index (json, "sides", side, SIDES)
			write_function(json, paired, side);
		json_each_index (json, "instructions", i, paired->line_count) {
			const struct paired_line *line = &paired->lines[i];

			json_string(json, "match", fates[line->fate]);
			json_begin_array(json, "sides");
			write_instruction(json, &paired->costs[OLD], line->lines[OLD]);
			write_instruction(json, &paired->costs[NEW], line->lines[NEW]);
			json_end_array(json);
		}
	}
}
