/* One function: its source, its instructions and its control flow. */
#include "base/text.h"
#include "render/html/parts.h"
#include "view/listing/cells.h"
#include "view/page/flow.h"

static const struct listing_style style = { .has_labels = true, .hides_extremes = true };

struct code_writer {
	struct html_writer *html;
	struct json *json;
	const struct listing_costs *costs;
	const struct listing *listing;
	uint32_t *row_of; /* by source: its row, that of the call that it is inlined at, or NO_INDEX */
	struct cells *cells;
};

static void write_cost(const struct code_writer *writer, struct tally tally)
{
	json_count(writer->json, NULL, tally.samples);
	json_hundredths(writer->json, NULL,
			costs_percent(writer->costs, tally, 0, (struct percent_type){ 0 }));
}

/* An empty text, for write_text(). */
static struct buffer *new_text(const struct code_writer *writer)
{
	return cell_add(cells_clear(writer->cells), CELL_TEXT);
}

/* The last cell's. A member is left out if that is empty. */
static void write_text(const struct code_writer *writer, const char *key)
{
	struct span text = cell_span(writer->cells, vec_last(&writer->cells->list));

	if (text.size || !key)
		json_span(writer->json, key, text);
}

static void write_source(struct code_writer *writer, struct arena *arena)
{
	const struct listing *listing = writer->listing;
	struct listing_rows rows = listing_source_rows(writer->costs, (struct row_options){ 0 }, arena);
	uint32_t *row_of = writer->row_of = arena_array(arena, uint32_t, listing->source_count);
	struct json *json = writer->json;

	for (uint32_t i = 0; i < listing->source_count; i++)
		row_of[i] = NO_INDEX;
	json_begin_array(json, "source");
	for (uint32_t i = 0; i < rows.count; i++) {
		const struct listing_source *source = rows.items[i].source;

		if (source->index != NO_INDEX)
			row_of[source->index] = i;
		json_begin_array(json, NULL);
		json_count(json, NULL, source->depth);
		json_string(json, NULL, source->place.file ? source->file_label : "");
		json_count(json, NULL, source->place.line);
		json_span(json, NULL, source->text);
		write_cost(writer, rows.items[i].tallies[0]);
		if (source->inlined)
			json_string(json, NULL, source->inlined);
		json_end_array(json);
	}
	json_end_array(json);
	for (uint32_t i = 0; i < listing->source_count; i++)
		if (row_of[i] == NO_INDEX && listing->sources[i]->caller)
			row_of[i] = row_of[listing->sources[i]->caller->index];
}

static void write_access(struct code_writer *writer, const struct data_access *access)
{
	const struct type_section *types = writer->html->event->types;

	data_access_format(new_text(writer), access);
	write_text(writer, "field");
	html_write_full_name(writer->json, access->type->full_name, access->type->name);
	for (size_t i = 0; types && i < types->type_count; i++) {
		if (types->types[i].type != access->type)
			continue;
		json_count(writer->json, "type", i);
		json_count(writer->json, "member", outline_find(&types->types[i].outline, access));
	}
}

/* A selection counts the calls anew, and so needs the note without them, and without any figure. */
static void write_notes(struct code_writer *writer, uint32_t index)
{
	struct listing_costs without_calls = *writer->costs,
			     uncounted = { writer->listing, writer->costs->events,
					   .of_function = writer->costs->of_function };
	const struct listing_costs *const costs[] = { writer->costs, &without_calls, &uncounted };
	static const char *const keys[] = { "note", "noteWithoutCalls", "plainNote" };
	size_t longer = 0;

	without_calls.of_calls = NULL;
	for (size_t i = 0; i < (writer->html->page->options->without_timeline ? 1 : ARRAY_SIZE(keys)); i++) {
		note_line(new_text(writer), costs[i], index, TYPE_NOTE_APART);
		struct span text = cell_span(writer->cells, writer->cells->list.items);
		if (text.size != longer)
			json_span(writer->json, keys[i], text);
		if (!(longer = text.size))
			break;
	}
}

static void write_details(struct code_writer *writer, uint32_t index)
{
	const struct listing_line *line = &writer->listing->lines[index];
	struct json *json = writer->json;

	json_begin_inline_object(json);
	if (line->target != NO_INDEX) {
		json_count(json, "jump", line->target);
	} else if (insn_has_target(line->insn)) {
		note_reference(new_text(writer), &line->reference);
		write_text(writer, "callee");
		html_write_link(writer->html, "listing",
				(struct resolved_address){ writer->listing->function.image,
							   line->reference.function, 0 });
	}
	if (line->access && line->access->class == CLASS_TYPED)
		write_access(writer, line->access);
	write_notes(writer, index);
	listing_figure_cells(cells_clear(writer->cells), writer->costs,
			     &(struct listing_row){ ROW_LINE, .index = index }, &style);
	if (writer->cells->list.count > 1)
		html_write_texts(json, "figures", writer->cells, 1);
	json_end_object(json);
}

static void write_instruction(struct code_writer *writer, uint32_t index)
{
	const struct listing_line *line = &writer->listing->lines[index];
	uint32_t row = line->source ? writer->row_of[line->source->index] : NO_INDEX;
	struct json *json = writer->json;

	json_begin_array(json, NULL);
	buffer_hex(new_text(writer), line->insn->address, 0);
	write_text(writer, NULL);
	json_string(json, NULL, line->text.mnemonic);
	json_string(json, NULL, line->text.operands);
	json_integer(json, NULL, html_index(row));
	write_cost(writer, *costs_at(writer->costs, writer->costs->of_lines, index));
	write_details(writer, index);
	json_end_array(json);
}

/* What stands between the instructions: where a part or a loop begins. */
static void write_headings(struct code_writer *writer, struct arena *arena)
{
	struct listing_rows rows =
		listing_rows(writer->costs, (struct row_options){ .without_source = true }, arena);
	uint32_t next_line = 0;

	json_begin_array(writer->json, "headings");
	array_for_each (row, rows.items, rows.count) {
		if (row->kind == ROW_LINE)
			next_line = row->index + 1;
		if (row->kind != ROW_PART && row->kind != ROW_LOOP)
			continue;
		listing_word_cells(cells_clear(writer->cells), writer->costs, row, &style);
		json_begin_array(writer->json, NULL);
		json_count(writer->json, NULL, next_line);
		write_text(writer, NULL);
		write_cost(writer, row->tallies[0]);
		json_string(writer->json, NULL, row->kind == ROW_LOOP ? "loop" : "part");
		json_count(writer->json, NULL, row->index);
		json_end_array(writer->json);
	}
	json_end_array(writer->json);
}

static void write_flow(const struct code_writer *writer, struct arena *arena)
{
	const struct graph *graph = &writer->listing->graph;
	struct flow flow = flow_of(writer->costs, arena);
	struct json *json = writer->json;

	json_bool(json, "edgesAreCounted", flow.is_counted);
	if (costs_are_traced(writer->costs))
		json_bool(json, "isTraced", true);
	json_begin_array(json, "blocks");
	for (uint32_t i = 0; i < graph->block_count; i++) {
		json_begin_array(json, NULL);
		json_count(json, NULL, graph->blocks[i].first);
		json_count(json, NULL, graph->blocks[i].count);
		json_hundredths(json, NULL, flow.shares[i]);
		json_count(json, NULL, writer->listing->lines[graph->blocks[i].first].part);
		json_integer(json, NULL, html_index(writer->listing->lines[graph->blocks[i].first].loop));
		json_end_array(json);
	}
	json_end_array(json);
	json_begin_array(json, "outerLoops");
	array_for_each (loop, graph->loops, graph->loop_count)
		json_integer(json, NULL, html_index(loop->parent));
	json_end_array(json);
	json_begin_array(json, "edges");
	array_for_each (edge, flow.edges, flow.edge_count) {
		json_begin_array(json, NULL);
		json_count(json, NULL, edge->from);
		json_count(json, NULL, edge->to);
		json_count(json, NULL, edge->count);
		json_number(json, NULL, edge->heat);
		json_end_array(json);
	}
	json_end_array(json);
}

void html_write_listing(struct html_writer *writer, const struct listing_costs *costs, struct arena *arena)
{
	const struct listing *listing = costs->listing;
	struct json *json = writer->json;
	struct code_writer code = { writer, json, costs, listing, NULL, &writer->cells };

	json_begin_object(json, NULL);
	json_string(json, "name", listing->name);
	json_string(json, "binary", listing->function.image->name);
	json_count(json, "samples", costs->of_function->samples);
	listing_title_cells(code.cells, costs, &style);
	write_text(&code, "facts");
	if (listing->declared.file) {
		buffer_printf(new_text(&code), "at %s:%u", path_base(listing->declared.file->path),
			      listing->declared.line);
		write_text(&code, "declared");
	}
	if (listing->is_unoptimised)
		json_string(json, "caution", UNOPTIMISED_TAG);
	listing_figure_cells(cells_clear(code.cells), costs, &(struct listing_row){ 0 }, &style);
	html_write_texts(json, "figures", cells_to_titles(code.cells), 1);
	write_source(&code, arena);
	json_begin_array(json, "instructions");
	for (uint32_t i = 0; i < listing->function.insn_count; i++)
		write_instruction(&code, i);
	json_end_array(json);
	write_headings(&code, arena);
	write_flow(&code, arena);
	json_end_object(json);
}
