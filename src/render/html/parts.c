#include "render/html/parts.h"

#include "code/symbol_names.h"

enum { ROOM_IN_A_ROW = 80 };

const char *html_table_key(size_t kind)
{
	static const char *const keys[SOURCE_TABLES + 1] = { "asWritten", "ownLines", "buffers",
							     "states",	  "locks",    "functions" };

	return keys[kind];
}

void html_write_link(const struct html_writer *writer, const char *key, struct resolved_address resolved)
{
	json_index(writer->json, key, page_listing_at(writer->page, html_event(writer), resolved));
}

void html_write_fitted(struct html_writer *writer, const char *key, const char *name, size_t room)
{
	const char *fitted = name_fitted(name, room, &writer->cells.scratch);

	json_string(writer->json, key, fitted == name ? NULL : fitted);
}

void html_write_full_name(struct json *json, const char *full, const char *shown)
{
	if (full && !strstr(shown, full))
		json_string(json, "full", full);
}

void html_write_texts(struct json *json, const char *key, struct cells *cells, size_t first)
{
	json_begin_array(json, key);
	for (size_t i = first; i < cells->list.count; i++)
		json_span(json, NULL, cell_span(cells, &cells->list.items[i]));
	json_end_array(json);
}

static void write_cell(struct html_writer *writer, const struct cell *cell)
{
	const char *text = cell_text(&writer->cells, cell);

	json_string(writer->json, "text", text + (cell_is_number(cell) ? strspn(text, " ") : 0));
	if (cell->kind == CELL_SHARE)
		json_hundredths(writer->json, "percent", cell->percent);
	if (cell->kind == CELL_NAME)
		html_write_fitted(writer, "fitted", text, ROOM_IN_A_ROW);
	html_write_full_name(writer->json, cell->full_name, text);
	if (cell->code)
		html_write_link(writer, "listing", *cell->code);
	/* A function's name leads to its hottest instruction. */
	if (cell->code && cell->kind != CELL_NAME)
		json_address(writer->json, "address", cell->code->address);
}

void html_write_table(struct html_writer *writer, const char *key, struct cell_table table, size_t most)
{
	struct cells *cells = cells_to_titles(cell_table_row(&table, table.count, &writer->cells));
	struct json *json = writer->json;

	json_begin_object(json, key);
	json_each_inline (json, "columns", i, cells->list.count) {
		json_string(json, "title", cell_text(cells, &cells->list.items[i]));
		json_bool(json, "isNumber", cell_is_number(&cells->list.items[i]));
	}
	json_count(json, "count", table.count);
	json_begin_array(json, "rows");
	for (size_t row = 0; row < MIN(table.count, most); row++) {
		cell_table_row(&table, row, cells);
		json_each_inline (json, NULL, i, cells->list.count)
			write_cell(writer, &cells->list.items[i]);
	}
	json_end_array(json);
	json_end_object(json);
}
