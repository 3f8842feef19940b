/* Hot types, each as a declaration with figures before its members. */
#include "render/text/views.h"

enum { RULE_WIDTH = 78 };

struct types_printer {
	struct output *output;
	unsigned cache_line;
	struct shown_type type;
	uint64_t line; /* the cache line that the last row began in */
	struct cells cells, notes;
};

static void end_row(struct types_printer *printer)
{
	print_cell_line(&printer->output->text, &printer->cells, printer->output->uses_colour);
}

static void print_member(struct types_printer *printer, uint32_t index)
{
	const struct shown_type *type = &printer->type;
	const struct outline_row *rows = type->outline->rows, *row = &rows[index];
	struct cells *cells = &printer->cells;
	bool is_open = outline_has_members(type->outline, index);

	if (type->style.skips_empty && !member_is_sampled(type->section, &type->hot->members[index]))
		return;
	if (row->offset / printer->cache_line != printer->line) {
		printer->line = row->offset / printer->cache_line;
		cache_line_cells(cells, type, index, printer->cache_line);
		end_row(printer);
	}
	member_cells(cells, type, index);
	buffer_text(cell_add(cells, CELL_TEXT), is_open ? " {" : row->type ? ";" : "");
	end_row(printer);
	member_note_cells(cells_clear(&printer->notes), type, index);
	vec_for_each (note, &printer->notes.list) {
		buffer_printf(member_remark_cells(cells, type, row->depth + 1, note->style), "// %s",
			      cell_text(&printer->notes, note));
		end_row(printer);
	}
	for (uint32_t inner = index + 1; inner < row->end; inner = rows[inner].end)
		print_member(printer, inner);
	if (is_open) {
		buffer_text(member_remark_cells(cells, type, row->depth, STYLE_PLAIN), "};");
		end_row(printer);
	}
}

static void print_type(struct types_printer *printer, const struct hot_type *type)
{
	struct event_set events = printer->type.section->events;
	struct buffer *out = &printer->output->text, *title = cell_add(&printer->cells, CELL_TEXT);

	printer->type.hot = type;
	printer->type.outline = &type->outline;
	printer->line = 0;
	buffer_printf(title, "Annotate type: '%s' in %s (", type->type->name, type->image->request.path);
	/* Up to the colon it is perf's line, which scripts look for. */
	word_type_cost_with(title, printer->type.section, type, "): ");
	end_row(printer);
	for (uint32_t i = 0; events.count > 1 && i < events.count; i++)
		print_line(out, " event[%u] = %s", i, events.events[i]->name);
	print_rule(out, '=', RULE_WIDTH);
	member_cells(&printer->cells, &printer->type, 0);
	print_cell_line(out, cells_to_titles(&printer->cells), false);
	print_member(printer, 0);
	buffer_char(out, '\n');
}

static void print_preamble(struct buffer *out, const struct type_section *section, const char *skid_note,
			   struct cells *classes)
{
	print_line(out, "# Samples of '%s':", section->title);
	access_class_cells(cells_clear(classes), section, true);
	for (const struct cell *name = classes->list.items; name < vec_last(&classes->list); name += 2)
		print_line(out, "#   %-*s%s", name->width, cell_text(classes, name),
			   cell_text(classes, name + 1));
	if (skid_note)
		print_line(out, "# Skid: %s", skid_note);
	if (section->hidden_types)
		print_line(out, "# Types under --percent-limit, not shown: %zu", section->hidden_types);
	buffer_char(out, '\n');
}

void render_types(struct output *output, const struct type_view *view, const struct types_style *style)
{
	struct types_printer printer = { output, view->cache_line, .type.style = *style };

	for (size_t i = 0; i < view->section_count; i++) {
		const struct type_section *section = printer.type.section = &view->sections[i];

		if (!style->is_quiet)
			print_preamble(&output->text, section, view->skid_note, &printer.notes);
		for (size_t type = 0; type < section->type_count && output_trickle(output); type++)
			print_type(&printer, &section->types[type]);
	}
	cells_deinit(&printer.cells);
	cells_deinit(&printer.notes);
}
