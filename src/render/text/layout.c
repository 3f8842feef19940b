/* Layout advice and contended cache lines. */
#include <inttypes.h>

#include "render/escape.h"
#include "render/text/views.h"

enum { REGIONS_SHOWN = 8, SHARERS_SHOWN = 16, DECLARATION_WIDTH = 40, PLACES_WIDTH = 26 };

/* A large program has many hot structs; only the first few get all their members listed. */
enum { ORDERS_SHOWN = 3 };

struct layout_printer {
	struct buffer *out;
	unsigned cache_line;
	bool uses_colour;
	struct cells cells;
};

static void end_row(struct layout_printer *printer)
{
	print_cell_line(printer->out, &printer->cells, printer->uses_colour);
}

static void print_table(struct layout_printer *printer, struct cell_table table, size_t most)
{
	if (!table.count)
		return;
	buffer_char(printer->out, '\n');
	print_cell_line(printer->out, cells_to_titles(cell_table_row(&table, table.count, &printer->cells)),
			false);
	for (size_t row = 0; row < MIN(table.count, most); row++)
		print_cell_line(printer->out, cell_table_row(&table, row, &printer->cells),
				printer->uses_colour);
	if (table.count > most)
		print_line(printer->out, "  and %zu more", table.count - most);
}

static void print_member(struct layout_printer *printer, const struct layout_member *member)
{
	bool has_remarks = member->is_hot || member->held || member->alignment;

	buffer_printf(printer->out, "  %7" PRIu64 " %7" PRIu64 " %6" PRIu64 "  ", member->offset,
		      member->old_offset, member->size);
	buffer_text(cell_add(&printer->cells, CELL_TEXT, member->is_hot ? STYLE_HOT : STYLE_PLAIN,
			     .width = has_remarks * DECLARATION_WIDTH),
		    member->declaration);
	struct buffer *text = cell_add(&printer->cells, CELL_TEXT);
	buffer_text(text, member->is_hot ? "  hot" : "");
	if (member->alignment)
		buffer_printf(text, "  alignas(%u)", member->alignment);
	if (member->held)
		buffer_printf(text, "  stays: %s", member->held);
	end_row(printer);
}

static void print_order(struct layout_printer *printer, const struct layout_type *type)
{
	uint64_t line = 0;

	buffer_printf(printer->out, "\n  %7s %7s %6s  Member\n", "Offset", "Today", "Size");
	vec_for_each (member, &type->members) {
		if (member->offset / printer->cache_line != line) {
			line = member->offset / printer->cache_line;
			buffer_printf(cell_add(&printer->cells, CELL_TEXT, STYLE_FAINT),
				      "%*s--- cache line %" PRIu64 " ---", PLACES_WIDTH, "", line);
			end_row(printer);
		}
		print_member(printer, member);
	}
	print_line(printer->out,
		   "  Size %" PRIu64 " -> %" PRIu64 " bytes, holes %" PRIu64 " -> %" PRIu64 " bytes",
		   type->before.size, type->after.size, type->before.holes, type->after.holes);
}

static void print_type(struct layout_printer *printer, const struct layout_type *type, bool with_order)
{
	layout_type_title_cells(&printer->cells, type);
	end_row(printer);
	print_paragraph(printer->out, type->summary, type->changes_layout ? STYLE_NOTE : STYLE_PLAIN, 2,
			printer->uses_colour);
	print_table(printer, layout_region_table(type), REGIONS_SHOWN);
	if (type->changes_layout && with_order)
		print_order(printer, type);
	else if (type->changes_layout)
		buffer_text(printer->out, "\n  Name the type to see its new order.\n");
	vec_for_each (note, &type->notes) {
		buffer_char(printer->out, '\n');
		print_paragraph(printer->out, note->text, STYLE_PLAIN, 2, printer->uses_colour);
	}
	buffer_char(printer->out, '\n');
}

void render_layout(struct buffer *out, const struct layout_view *view, bool uses_colour)
{
	struct layout_printer printer = { out, view->cache_line, .uses_colour = uses_colour };
	unsigned orders = 0;

	vec_for_each (line, &view->lines) {
		layout_line_title_cells(&printer.cells, line);
		end_row(&printer);
		print_paragraph(out, line->summary, STYLE_NOTE, 2, uses_colour);
		print_table(&printer, layout_sharer_table(line), SHARERS_SHOWN);
		buffer_char(out, '\n');
	}
	vec_for_each (type, &view->types)
		print_type(&printer, type, (orders += type->changes_layout) <= ORDERS_SHOWN);
	layout_footnote_cells(&printer.cells, view);
	vec_for_each (footnote, &printer.cells.list)
		print_line(out, "# %s", cell_text(&printer.cells, footnote));
	cells_deinit(&printer.cells);
}

void render_declaration(struct buffer *out, const char *text, bool keeps_bytes)
{
	while (*text) {
		size_t length = strcspn(text, "\t\r\n");

		if (keeps_bytes)
			escape_controls(out, text, length);
		else
			escape_sized(out, text, length);
		if (text[length] && text[length] != '\r')
			buffer_char(out, text[length]);
		text += length + (text[length] != '\0');
	}
	buffer_char(out, '\n');
}
