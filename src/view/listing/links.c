#include "view/listing/links.h"

#include "code/flow/feeders.h"
#include "view/listing/notes.h"

const struct jump_table *line_jump_table(const struct listing *listing, uint32_t line)
{
	return listing->lines[line].table_note ? graph_table_of(&listing->graph, line) : NULL;
}

static struct buffer *add_destination(struct cells *cells, struct resolved_address code, struct arena *arena)
{
	return cell_add(cells, CELL_TEXT, .code = arena_copy(arena, &code, sizeof code));
}

void line_destination_cells(struct cells *cells, const struct listing_costs *costs, uint32_t line,
			    struct arena *arena)
{
	const struct listing *listing = costs->listing;
	const struct path_insn *counts = costs->paths ? &costs->paths->insns[line] : &(struct path_insn){ 0 };
	const struct jump_table *table = counts->target_count ? NULL : line_jump_table(listing, line);

	array_for_each (target, counts->targets, counts->target_count) {
		struct reference reference = reference_to_place(listing->lister, target->ip);
		struct buffer *text =
			add_destination(cells, code_resolve(listing->lister->code, target->ip), arena);

		buffer_printf(text, "%6.2f%%  ", percent_of(target->count, counts->branches));
		note_reference(text, &reference);
	}
	for (uint32_t i = 0; table && i < table->count; i++) {
		if (table->targets[i] == NO_INDEX)
			continue;
		struct resolved_address code = { listing->function.image, NULL,
						 listing->lines[table->targets[i]].insn->address };
		struct buffer *text = add_destination(cells, code, arena);

		buffer_printf(text, "case %u: ", i);
		listing_label(text, listing, table->targets[i]);
	}
}

void line_find_inputs(const struct listing *listing, uint32_t line, uint64_t *registers)
{
	feeders_find(&listing->function, &listing->graph, line, registers);
}
