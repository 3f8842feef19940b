#include "view/listing/listing.h"

#include <inttypes.h>

#include "analysis/causes/unoptimised.h"
#include "analysis/ownership.h"
#include "code/function_model.h"
#include "code/symbol_names.h"
#include "view/listing/steps.h"

enum { MOST_ENTRIES_NAMED = 8 };

const char *listing_name(const struct lister *lister, struct image *image, const struct symbol *symbol,
			 struct arena *arena)
{
	const char *name = symbol_shown_name(image, symbol),
		   *mark = labels_symbol_mark(&lister->labels, symbol);

	return mark ? arena_printf(arena, "%s (%s)", name, mark) : name;
}

void listing_label(struct buffer *out, const struct listing *listing, uint32_t line)
{
	uint32_t part = listing->lines[line].part;

	if (part)
		buffer_printf(out, listing->function.part_count > 2 ? "cold%u+" : "cold+", part);
	buffer_hex(out, listing->lines[line].insn->address - listing->function.parts[part].symbol->start, 0);
}

static void add_lines(struct listing *listing, struct arena *arena)
{
	const struct function *function = &listing->function;

	listing->lines = arena_array(arena, struct listing_line, function->insn_count);
	listing->part_names = arena_array(arena, const char *, function->part_count);
	for (uint32_t number = 0; number < function->part_count; number++) {
		const struct function_part *part = &function->parts[number];
		uint64_t start = part->count ? function->insns[part->first].address : 0;

		listing->part_names[number] = symbol_shown_name(function->image, part->symbol);
		for (uint32_t i = part->first; i < part->first + part->count; i++) {
			struct listing_line *line = &listing->lines[i];

			line->insn = &function->insns[i];
			line->bytes = (struct span){ part->code.data + (line->insn->address - start),
						     line->insn->length };
			line->part = number;
			line->loop = listing->graph.blocks[listing->graph.block_of[i]].loop;
			line->target = NO_INDEX;
			if (line->insn->flow == FLOW_JUMP && insn_has_target(line->insn))
				line->target = function_insn_at(function, line->insn->target);
			if (line->target != NO_INDEX)
				listing->lines[line->target].jumps_here++;
		}
	}
}

struct table_entry {
	uint64_t target;
	uint32_t number;
};

/* Cases count from 0, as in the table. If many jumps share one table, the first names its targets. */
static void note_table_target(struct listing *listing, const struct jump_table *table,
			      const struct table_entry *entries, size_t count, struct arena *arena)
{
	struct listing_line *line = &listing->lines[entries->target];
	struct buffer text = { 0 };

	line->jumps_here++;
	if (line->table_note)
		return;
	for (size_t i = 0; i < MIN(count, MOST_ENTRIES_NAMED); i++)
		buffer_printf(&text, "%s%u", i ? ", " : "case ", entries[i].number);
	if (count > MOST_ENTRIES_NAMED)
		buffer_printf(&text, " and %zu more", count - MOST_ENTRIES_NAMED);
	buffer_printf(&text, " of the table at %" PRIx64, table->addresses.start);
	line->table_note = buffer_move_to_arena(&text, arena);
}

static void note_table(struct listing *listing, const struct jump_table *table, struct arena *arena)
{
	struct table_entry *entries = xcalloc(table->count, sizeof *entries);
	uint32_t targets = 0;

	for (uint32_t i = 0; i < table->count; i++)
		entries[i] = (struct table_entry){ table->targets[i], i };
	sort_by_key(entries, table->count, sizeof *entries);
	for (size_t first = 0, end; first < table->count && entries[first].target != NO_INDEX;
	     first = end, targets++) {
		for (end = first + 1; end < table->count && entries[end].target == entries[first].target;)
			end++;
		note_table_target(listing, table, entries + first, end - first, arena);
	}
	listing->lines[table->jump].table_note =
		arena_printf(arena, "through the table at %" PRIx64 ": %u cases, %u targets",
			     table->addresses.start, table->count, targets);
	free(entries);
}

static void add_types(struct listing *listing, unsigned worker, struct arena *arena)
{
	struct typer *typer = listing->lister->code->typer;
	struct buffer text = { 0 };

	if (!typer_has_types(typer, listing->function.image, worker))
		return;
	struct typing *typing = typer_analyse(typer, &listing->function, &listing->graph, worker, arena);
	for (uint32_t i = 0; i < listing->function.insn_count; i++) {
		struct data_access access = typing_access(typing, i, 0);

		if (access.class == CLASS_NO_ACCESS)
			continue;
		listing->lines[i].access = arena_copy(arena, &access, sizeof access);
		if (!listing->lister->options.explains || access.class == CLASS_STACK_OPERATION)
			continue;
		typing_explain(typing, i, 0, &text);
		listing->lines[i].explanation = buffer_drain(&text, arena);
	}
	listing_add_data_names(listing, typing, worker, arena);
	buffer_deinit(&text);
}

void listing_decode(struct listing *listing, struct lister *lister, struct image *image,
		    const struct symbol *symbol, unsigned worker, struct arena *arena)
{
	const struct function_model *model = code_function(lister->code, image, symbol, arena);

	assert(model);
	*listing = (struct listing){ lister, model->function, model->graph, .name = NULL };
	symbol = listing->function.parts[0].symbol;
	listing->name = listing_name(lister, image, symbol, arena);
	add_lines(listing, arena);
	for (uint32_t i = 0; i < listing->graph.table_count; i++)
		note_table(listing, &listing->graph.tables[i], arena);
	listing_add_references(listing, arena);
	if (!lister->options.without_source) {
		listing->declared = symbol_source(image, symbol);
		listing_add_sources(listing, arena);
	}
	listing_add_loop_lines(listing, arena);
	listing->is_unoptimised =
		source_rank(image, NULL) >= RANK_PROGRAM && optimisation_of(model) == UNOPTIMISED;
	if (lister->options.with_types)
		add_types(listing, worker, arena);
}

void listings_add_text(struct listing *listings, size_t count, unsigned worker, struct arena *arena)
{
	VEC(struct text_request) requests = { 0 };

	array_for_each (listing, listings, count) {
		const struct function *function = &listing->function;

		array_for_each (part, function->parts, function->part_count)
			vec_push(&requests,
				 (struct text_request){ function->image->isa, part->code,
							function->insns + part->first, part->count,
							arena_array(arena, struct insn_text, part->count) });
	}
	if (!requests.count)
		return;
	disassembler_format(listings->lister->disassembler, worker, requests.items, requests.count, arena);

	const struct text_request *request = requests.items;
	array_for_each (listing, listings, count)
		for (uint32_t part = 0; part < listing->function.part_count; part++, request++)
			for (size_t i = 0; i < request->count; i++)
				listing->lines[listing->function.parts[part].first + i].text =
					request->texts[i];
	vec_deinit(&requests);
}

const struct source_text *listing_source_text(const struct listing *listing, struct source_location place)
{
	return place.file ? sources_open(listing->lister->sources, image_debuginfo(listing->function.image),
					 place.file, listing->function.parts[0].symbol)
			  : NULL;
}
