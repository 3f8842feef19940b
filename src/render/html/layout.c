/* Layout advice and contended cache lines. */
#include "render/html/parts.h"
#include "view/layout/cells.h"

enum { MOST_REGIONS = 16, MOST_SHARERS = 32 };

static void write_contention(struct html_writer *writer, const struct layout_line *row)
{
	const struct shared_line *line = row->line;
	struct json *json = writer->json;

	layout_line_title_cells(cells_clear(&writer->cells), row);
	html_write_texts(json, "title", &writer->cells, 0);
	json_string(json, "summary", row->summary);
	html_write_table(writer, "table", layout_sharer_table(row), MOST_SHARERS);
	json_each_inline (json, "sharers", i, MIN(line->sharers.count, MOST_SHARERS)) {
		json_count(json, "tid", line->sharers.items[i].tid);
		json_count(json, "offset", sharer_offset(line, &line->sharers.items[i]));
		json_count(json, "size", line->sharers.items[i].size);
		json_hundredths(json, "percent", line->sharers.items[i].heat);
	}
}

static void write_advice(struct html_writer *writer, const struct layout_type *type)
{
	struct json *json = writer->json;

	layout_type_title_cells(cells_clear(&writer->cells), type);
	html_write_texts(json, "title", &writer->cells, 0);
	html_write_full_name(json, type->full_name, type->name);
	json_string(json, "summary", type->summary);
	html_write_table(writer, "table", layout_region_table(type), MOST_REGIONS);
	json_layout_notes(json, type);
	if (!type->changes_layout)
		return;
	json_layout_sizes(json, type);
	json_layout_members(json, type);
	json_string(json, "declaration",
		    writer->page->lister.options.without_source ? NULL : type->declaration.text);
}

void html_write_layout(struct html_writer *writer)
{
	const struct layout_view *view = &writer->page->layout;
	struct json *json = writer->json;

	json_begin_object(json, "layout");
	json_each (json, "contention", line, &view->lines)
		write_contention(writer, line);
	json_each (json, "advice", type, &view->types)
		write_advice(writer, type);
	layout_footnote_cells(cells_clear(&writer->cells), view);
	html_write_texts(json, "footnotes", &writer->cells, 0);
	json_end_object(json);
}
