#include "render/json/listing.h"

#include <math.h>

#include "render/json/parts.h"
#include "view/listing/notes.h"

struct listing_json_writer {
	struct json *json;
	const struct listing_costs *costs;
	const struct listing *listing;
	struct percent_type percent;
	struct buffer text;
};

static void write_counts(const struct listing_json_writer *writer, const struct tally *array, size_t index)
{
	const struct tally *tallies = costs_at(writer->costs, array, index);

	json_begin_array(writer->json, "counts");
	for (uint32_t column = 0; column < writer->costs->events.count; column++) {
		json_begin_inline_object(writer->json);
		json_tally(writer->json, tallies[column]);
		json_number(writer->json, "percent",
			    costs_percent(writer->costs, tallies[column], column, writer->percent));
		json_end_object(writer->json);
	}
	json_end_array(writer->json);
}

static void write_index(struct json *json, const char *key, uint32_t index)
{
	if (index == NO_INDEX)
		json_null(json, key);
	else
		json_count(json, key, index);
}

static void write_parts(const struct listing_json_writer *writer)
{
	const struct function *function = &writer->listing->function;
	struct json *json = writer->json;

	json_begin_array(json, "parts");
	for (uint32_t i = 0; i < function->part_count; i++) {
		json_begin_object(json, NULL);
		json_string(json, "name", writer->listing->part_names[i]);
		json_address(json, "start", function->parts[i].symbol->start);
		json_address(json, "end", function->parts[i].symbol->end);
		write_counts(writer, writer->costs->of_parts, i);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_sources(const struct listing_json_writer *writer)
{
	struct json *json = writer->json;

	json_begin_array(json, "lines");
	for (uint32_t i = 0; i < writer->listing->source_count; i++) {
		const struct listing_source *source = writer->listing->sources[i];

		json_begin_object(json, NULL);
		json_source_place(json, source->place);
		write_index(json, "caller", source->caller ? source->caller->index : NO_INDEX);
		json_string(json, "inlined", source->inlined);
		json_span(json, "text", source->text);
		write_counts(writer, writer->costs->of_sources, i);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_loops(const struct listing_json_writer *writer)
{
	const struct graph *graph = &writer->listing->graph;
	struct json *json = writer->json;

	json_begin_array(json, "loops");
	for (uint32_t i = 0; i < graph->loop_count; i++) {
		json_begin_object(json, NULL);
		json_count(json, "header", graph->blocks[graph->loops[i].header].first);
		write_index(json, "parent", graph->loops[i].parent);
		write_counts(writer, writer->costs->of_loops, i);
		if (writer->costs->paths) {
			const struct path_loop *loop = &writer->costs->paths->loops[i];

			json_count(json, "trips", loop->trips);
			json_count(json, "exits", loop->exits);
			json_number(json, "average_trips",
				    loop->exits ? (double)loop->trips / (double)loop->exits : NAN);
			json_number(json, "cycles_per_trip",
				    loop->timed_trips > 0 ? loop->cycles / loop->timed_trips : NAN);
		}
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_reference(struct json *json, const char *key, const struct reference *reference)
{
	json_begin_object(json, key);
	json_address(json, "address", reference->address);
	json_string(json, "symbol", reference->name);
	json_count(json, "offset", reference->offset);
	json_end_object(json);
}

static void write_targets(const struct listing_json_writer *writer, const struct path_insn *counts)
{
	struct json *json = writer->json;

	json_begin_array(json, "targets");
	for (const struct path_target *target = counts->targets;
	     target < counts->targets + counts->target_count; target++) {
		struct reference reference = reference_to_place(writer->listing->lister, target->ip);

		json_begin_inline_object(json);
		write_reference(json, "target", &reference);
		json_count(json, "count", target->count);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_paths(const struct listing_json_writer *writer, uint32_t index)
{
	const struct path_insn *counts = &writer->costs->paths->insns[index];
	struct json *json = writer->json;

	json_count(json, "executed", counts->executed);
	if (!counts->run_count && !(writer->listing->lines[index].insn->flags & INSN_CONDITIONAL))
		return;
	struct line_paths shown = line_paths_of(writer->costs, index);
	json_begin_object(json, "branch");
	json_count(json, "taken", counts->taken);
	json_count(json, "records", counts->branches);
	json_count(json, "mispredicted", counts->mispredicted);
	json_number(json, "average_cycles", shown.cycles > 0 ? shown.cycles : NAN);
	json_begin_array(json, "runs");
	for (uint32_t i = 0; i < counts->run_count; i++) {
		double ipc = path_runs_ipc(&counts->runs[i], 1);

		json_begin_inline_object(json);
		write_index(json, "first", counts->runs[i].first);
		json_run_sums(json, &counts->runs[i].sums, writer->listing->lister->profile,
			      writer->costs->events.events[writer->costs->branches_column]->index);
		json_number(json, "ipc", ipc > 0 ? ipc : NAN);
		json_end_object(json);
	}
	json_end_array(json);
	if (counts->target_count)
		write_targets(writer, counts);
	json_end_object(json);
}

static void write_memory(struct json *json, const struct line_memory *memory)
{
	json_begin_object(json, "memory");
	json_count(json, "samples", memory->samples);
	json_count(json, "weight", memory->weight);
	json_begin_object(json, "levels");
	for (const struct level_share *share = memory->levels; share; share = share->next)
		json_count(json, share->level, share->samples);
	json_end_object(json);
	json_end_object(json);
}

static void write_jump(const struct listing_json_writer *writer, uint32_t index)
{
	const struct listing_line *line = &writer->listing->lines[index];
	const struct jump_table *table =
		line->table_note ? graph_table_of(&writer->listing->graph, index) : NULL;
	struct json *json = writer->json;

	if (line->reference.address)
		write_reference(json, insn_has_target(line->insn) ? "target" : "reference", &line->reference);
	if (line->target != NO_INDEX)
		json_count(json, "jumps_to", line->target);
	if (!table)
		return;
	json_begin_array(json, "table");
	for (uint32_t i = 0; i < table->count; i++)
		write_index(json, NULL, table->targets[i]);
	json_end_array(json);
}

static void write_instruction(struct listing_json_writer *writer, uint32_t index)
{
	static const char *const flows[] = {
		[FLOW_JUMP] = "jump", [FLOW_CALL] = "call", [FLOW_RETURN] = "return", [FLOW_TRAP] = "trap"
	};
	const struct listing_line *line = &writer->listing->lines[index];
	const struct listing_costs *costs = writer->costs;
	struct json *json = writer->json;

	json_begin_object(json, NULL);
	json_address(json, "address", line->insn->address);
	writer->text.size = 0;
	for (unsigned i = 0; i < line->insn->length; i++)
		buffer_hex_zeros(&writer->text, line->bytes[i], 2);
	json_string(json, "bytes", buffer_string(&writer->text));
	json_string(json, "mnemonic", line->text.mnemonic);
	json_string(json, "operands", line->text.operands);
	json_count(json, "part", line->part);
	write_index(json, "line", line->source ? line->source->index : NO_INDEX);
	write_index(json, "loop", line->loop);
	write_counts(writer, costs->of_lines, index);
	if (flows[line->insn->flow])
		json_string(json, "flow", flows[line->insn->flow]);
	write_jump(writer, index);
	if (line->access)
		json_data_access(json, "access", line->access);
	if (line->explanation)
		json_string(json, "explanation", line->explanation);
	if (line_probably_stalled(costs, index))
		json_number(json, "stalled_percent", 100 * costs->stalls[index]);
	if (costs->of_calls && costs->of_calls[index].samples) {
		json_begin_object(json, "inclusive");
		json_tally(json, costs->of_calls[index]);
		if (costs->events.count > 1)
			json_string(json, "event", costs->events.events[costs->calls_column]->name);
		json_end_object(json);
	}
	if (costs->memory && costs->memory[index].samples)
		write_memory(json, &costs->memory[index]);
	if (costs->paths)
		write_paths(writer, index);
	json_end_object(json);
}

void render_listing_json(struct json *json, const struct listing_costs *costs, struct percent_type percent)
{
	const struct listing *listing = costs->listing;
	const struct image *image = listing->function.image;
	struct listing_json_writer writer = { json, costs, listing, percent, { 0 } };
	struct build_id id = binary_build_id(image->binary);

	json_begin_object(json, NULL);
	json_string(json, "name", listing->name);
	json_string(json, "symbol", listing->function.parts[0].symbol->raw_name);
	json_string(json, "dso", image->request.path);
	json_string(json, "build_id", id.size ? build_id_text(&id).hex : NULL);
	json_string(json, "architecture", image->isa->name);
	json_source_place(json, listing->declared);
	json_string(json, "asked_for_inlined", costs->only_inlined);
	json_string(json, "counted", costs->counts_branch_ends ? "branch_ends" : "samples");
	json_begin_array(json, "events");
	for (uint32_t column = 0; column < costs->events.count; column++) {
		json_begin_inline_object(json);
		json_string(json, "name", costs->events.events[column]->name);
		json_tally(json, costs->of_events[column]);
		json_end_object(json);
	}
	json_end_array(json);
	write_counts(&writer, costs->of_function, 0);
	if (costs->paths) {
		/* These two are known for whole functions. */
		json_number(json, "ipc",
			    costs->paths->cycles && !costs->only_inlined ? paths_ipc(costs->paths) : NAN);
		json_number(json, "coverage",
			    costs->only_inlined
				    ? NAN
				    : percent_of(costs->paths->covered, listing->function.insn_count));
	}
	write_parts(&writer);
	write_sources(&writer);
	write_loops(&writer);
	json_begin_array(json, "instructions");
	for (uint32_t i = 0; i < listing->function.insn_count; i++)
		write_instruction(&writer, i);
	json_end_array(json);
	json_end_object(json);
	buffer_deinit(&writer.text);
}
