/* The hot types, with the code that touches each member. */
#include "render/html/parts.h"
#include "view/types/cells.h"

enum { MOST_USES = 12 }; /* of one member */

/* The first cell as a Cost, and the texts of the others. */
static void write_cells(struct html_writer *writer, const struct data_cost *cost)
{
	json_count(writer->json, "samples", cost->all.samples);
	json_hundredths(writer->json, "percent", writer->cells.list.items->percent);
	html_write_texts(writer->json, "cells", &writer->cells, 1);
}

static void write_member(struct html_writer *writer, const struct shown_type *type, uint32_t index)
{
	const struct outline_row *row = &type->outline->rows[index];
	const struct member_costs *member = &type->hot->members[index];
	struct json *json = writer->json;

	json_count(json, "depth", row->depth);
	json_count(json, "parent", row->parent);
	json_count(json, "offset", row->offset);
	json_count(json, "size", row->size);
	json_bit_field(json, row->bit_offset, row->bit_size);
	json_string(json, "declaration", row->declaration);
	html_write_full_name(json, row->full_declaration, row->declaration);
	json_string(json, "path", row->path);
	member_cells(cells_clear(&writer->cells), type, index);
	write_cells(writer, member->costs);
	json_count(json, "useCount", member->use_count);
	json_each_inline (json, "uses", i, MIN(member->use_count, MOST_USES)) {
		const struct member_use *use = &member->uses[i];

		json_address(json, "address", use->instructions->resolved.address);
		html_write_link(writer, "listing", use->instructions->resolved);
		member_cost_cells(cells_clear(&writer->cells), type, use->costs);
		word_use_place(cell_add(&writer->cells, CELL_TEXT), use);
		write_cells(writer, use->costs);
	}
}

void html_write_types(struct html_writer *writer)
{
	const struct type_section *section = writer->event->types;
	struct cells *cells = &writer->cells;
	struct json *json = writer->json;

	json_each_index (json, "types", i, section ? section->type_count : 0) {
		const struct hot_type *hot = &section->types[i];
		const struct shown_type type = { &hot->outline, section, .hot = hot };

		json_string(json, "name", hot->type->name);
		html_write_full_name(json, hot->type->full_name, hot->type->name);
		json_string(json, "binary", hot->image->name);
		json_hundredths(json, "percent", section_percent(section, 0, hot->members->costs->all));
		word_type_cost(cell_add(cells_clear(cells), CELL_TEXT), section, hot);
		json_string(json, "cost", cell_text(cells, cells->list.items));
		member_cells(cells_clear(cells), &type, 0);
		html_write_texts(json, "titles", cells_to_titles(cells), 1);
		json_each_index (json, "members", row, hot->outline.count)
			write_member(writer, &type, row);
	}
	if (section)
		access_class_cells(cells_clear(cells), section, false);
	json_each_inline (json, "untyped", i, section ? cells->list.count / 2 : 0) {
		json_string(json, "name", cell_text(cells, &cells->list.items[2 * i]));
		json_hundredths(json, "percent", cells->list.items[2 * i + 1].percent);
	}
}
