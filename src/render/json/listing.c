/* Listings. */
#include "render/json/documents.h"
#include "view/listing/links.h"
#include "view/listing/notes.h"
#include "view/listing/stream.h"
#include "view/why/margin.h"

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

	json_each_inline (writer->json, "counts", column, writer->costs->events.count) {
		json_tally(writer->json, tallies[column]);
		json_number(writer->json, "percent",
			    costs_percent(writer->costs, tallies[column], column, writer->percent));
	}
}

static void write_parts(const struct listing_json_writer *writer)
{
	const struct function *function = &writer->listing->function;
	struct json *json = writer->json;

	json_each_index (json, "parts", i, function->part_count) {
		json_string(json, "name", writer->listing->part_names[i]);
		json_address(json, "start", function->parts[i].symbol->start);
		json_address(json, "end", function->parts[i].symbol->end);
		write_counts(writer, writer->costs->of_parts, i);
	}
}

static void write_sources(const struct listing_json_writer *writer)
{
	struct json *json = writer->json;

	json_each_index (json, "lines", i, writer->listing->source_count) {
		const struct listing_source *source = writer->listing->sources[i];

		json_source_place(json, source->place);
		json_index(json, "caller", source->caller ? source->caller->index : NO_INDEX);
		json_string(json, "inlined", source->inlined);
		json_span(json, "text", source->text);
		write_counts(writer, writer->costs->of_sources, i);
	}
}

static void write_loops(const struct listing_json_writer *writer)
{
	const struct graph *graph = &writer->listing->graph;
	struct json *json = writer->json;

	json_each_index (json, "loops", i, graph->loop_count) {
		json_count(json, "header", graph->blocks[graph->loops[i].header].first);
		json_index(json, "parent", graph->loops[i].parent);
		json_source_place(json, writer->listing->loop_lines[i].place);
		write_counts(writer, writer->costs->of_loops, i);
		if (writer->costs->paths) {
			const struct path_loop *loop = &writer->costs->paths->loops[i];

			json_count(json, "trips", loop->trips);
			json_count(json, "exits", loop->exits);
			json_number(json, "average_trips", loop_paths_of(loop).trips);
			json_number(json, "cycles_per_trip", loop_paths_of(loop).cycles);
			if (costs_are_traced(writer->costs)) {
				json_bool(json, "trips_estimated", loop_paths_of(loop).is_estimate);
				json_number(json, "more_than_trips", loop_paths_of(loop).more_than);
			}
		}
	}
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
	json_each_inline (writer->json, "targets", i, counts->target_count) {
		struct reference reference =
			reference_to_place(writer->listing->lister, counts->targets[i].ip);

		write_reference(writer->json, "target", &reference);
		json_count(writer->json, "count", counts->targets[i].count);
	}
}

static void write_paths(const struct listing_json_writer *writer, uint32_t index)
{
	const struct path_insn *counts = &writer->costs->paths->insns[index];
	struct json *json = writer->json;

	json_count(json, "executed", counts->executed);
	if (!counts->run_count && !(writer->listing->lines[index].insn->flags & INSN_CONDITIONAL))
		return;
	json_begin_object(json, "branch");
	json_count(json, "taken", counts->taken);
	json_count(json, "records", counts->branches);
	json_measured(json, "mispredicted", counts->mispredicted, costs_are_traced(writer->costs));
	json_number(json, "average_cycles", line_paths_of(writer->costs, index).cycles);
	json_each_inline (json, "runs", i, counts->run_count) {
		json_index(json, "first", counts->runs[i].first);
		json_run_sums(json, &counts->runs[i].sums, writer->listing->lister->profile,
			      writer->costs->events.events[writer->costs->branches_column]->index);
		json_number(json, "ipc", run_ipc(&counts->runs[i]));
	}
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
	vec_for_each (level, &memory->levels)
		json_count(json, level->name, level->samples);
	json_end_object(json);
	json_end_object(json);
}

static void write_jump(const struct listing_json_writer *writer, uint32_t index)
{
	const struct listing_line *line = &writer->listing->lines[index];
	const struct jump_table *table = line_jump_table(writer->listing, index);
	struct json *json = writer->json;

	if (line->reference.address)
		write_reference(json, insn_has_target(line->insn) ? "target" : "reference", &line->reference);
	if (line->target != NO_INDEX)
		json_count(json, "jumps_to", line->target);
	if (!table)
		return;
	json_begin_array(json, "table");
	for (uint32_t i = 0; i < table->count; i++)
		json_index(json, NULL, table->targets[i]);
	json_end_array(json);
}

static void write_causes(struct listing_json_writer *writer, struct cause_site_run causes)
{
	struct json *json = writer->json;

	json_each_inline (json, "why", i, causes.count) {
		const struct cause_site *site = &causes.items[i];

		json_finding_causes(json, site->finding);
		json_number(json, "percent", site->percent);
		writer->text.size = 0;
		word_site(&writer->text, site);
		json_string(json, "note", buffer_string(&writer->text));
	}
}

static void write_instruction(struct listing_json_writer *writer, uint32_t index)
{
	static const char *const flows[] = {
		[FLOW_JUMP] = "jump", [FLOW_CALL] = "call", [FLOW_RETURN] = "return", [FLOW_TRAP] = "trap"
	};
	const struct listing_line *line = &writer->listing->lines[index];
	const struct listing_costs *costs = writer->costs;
	struct json *json = writer->json;

	json_address(json, "address", line->insn->address);
	writer->text.size = 0;
	buffer_bytes(&writer->text, line->bytes, "");
	json_string(json, "bytes", buffer_string(&writer->text));
	json_string(json, "mnemonic", line->text.mnemonic);
	json_string(json, "operands", line->text.operands);
	json_count(json, "part", line->part);
	json_index(json, "line", line->source ? line->source->index : NO_INDEX);
	json_index(json, "loop", line->loop);
	write_counts(writer, costs->of_lines, index);
	if (flows[line->insn->flow])
		json_string(json, "flow", flows[line->insn->flow]);
	write_jump(writer, index);
	if (line->access)
		json_data_access(json, "access", line->access);
	if (line->data)
		json_string(json, "data", line->data);
	if (line->explanation)
		json_string(json, "explanation", line->explanation);
	if (line_probably_stalled(costs, index))
		json_number(json, "stalled_percent", line_stalled_percent(costs, index));
	if (costs_causes(costs, index).count)
		write_causes(writer, costs_causes(costs, index));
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
}

static void write_listing(const void *percent, struct buffer *out, size_t index,
			  const struct listing_costs *costs, UNUSED struct arena *arena)
{
	struct json *json = &(struct json){ out, .needs_comma = index > 0 };
	const struct listing *listing = costs->listing;
	const struct image *image = listing->function.image;
	struct listing_json_writer writer = {
		json, costs, listing, *(const struct percent_type *)percent, { 0 }
	};
	struct build_id id = binary_build_id(image->binary);

	json_begin_object(json, NULL);
	json_string(json, "name", listing->name);
	json_string(json, "symbol", listing->function.parts[0].symbol->raw_name);
	json_string(json, "dso", image->request.path);
	json_string(json, "build_id", id.size ? build_id_text(&id).hex : NULL);
	json_string(json, "architecture", image->isa->name);
	json_source_place(json, listing->declared);
	if (listing->is_unoptimised)
		json_bool(json, "unoptimised", true);
	json_string(json, "asked_for_inlined", costs->only_inlined);
	json_string(json, "counted", costs->counts_branch_ends ? "branch_ends" : "samples");
	json_each_inline (json, "events", column, costs->events.count) {
		json_string(json, "name", costs->events.events[column]->name);
		json_tally(json, costs->of_events[column]);
	}
	write_counts(&writer, costs->of_function, 0);
	if (costs->paths) {
		json_number(json, "ipc", function_paths_of(costs).ipc);
		json_number(json, "coverage", function_paths_of(costs).coverage);
	}
	if (costs_are_traced(costs))
		json_bool(json, "traced", true);
	write_parts(&writer);
	write_sources(&writer);
	write_loops(&writer);
	json_each_index (json, "instructions", i, listing->function.insn_count)
		write_instruction(&writer, i);
	json_end_object(json);
	buffer_deinit(&writer.text);
}

void render_listings_json(struct json *json, struct output *output, struct lister *lister,
			  const struct selection *selection, struct percent_type percent)
{
	json_string(json, "percent_type", percent_type_name(percent));
	json_bool(json, "skid_corrected", lister->skid_note);
	json_count(json, "unlisted_samples", selection->unlisted_samples);
	json_count(json, "hidden_samples", selection->hidden_samples);
	json_begin_array(json, "functions");
	listings_stream(lister, selection, write_listing, &percent, output_sink(output));
	json_end_array(json);
}
