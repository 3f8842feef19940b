#include "view/layout/cells.h"

#include <inttypes.h>

#include "base/naming/short_names.h"
#include "base/text.h"

enum { NAMES_SHOWN = 8 };

static void word_place(struct buffer *out, const char *before, struct source_location place)
{
	if (place.file)
		buffer_printf(out, "%s%s:%u", before, path_base(place.file->path), place.line);
}

static struct buffer *add_title(struct cells *cells, const char *title, double percent, uint64_t samples)
{
	buffer_text(cell_add(cells, CELL_TEXT, STYLE_BOLD), title);
	struct buffer *text = cell_add(cells, CELL_TEXT);
	buffer_printf(text, ": %.2f%%, %" PRIu64 " sample%s", percent, samples, plural(samples));
	return text;
}

void layout_type_title_cells(struct cells *cells, const struct layout_type *type)
{
	struct buffer *text = add_title(cells, type->name, type->percent, type->samples);

	buffer_printf(text, "; %" PRIu64 " bytes, %" PRIu64 " in holes", type->before.size,
		      type->before.holes);
	word_place(text, "; ", type->declaration.place);
}

void layout_line_title_cells(struct cells *cells, const struct layout_line *line)
{
	const struct shared_line *shared = line->line;
	struct buffer *text = add_title(cells, line->title, shared->heat, shared->samples);

	if (shared->hitm_samples)
		buffer_printf(text, ", %" PRIu64 " HITM", shared->hitm_samples);
	buffer_printf(text, "; the cache line at %#" PRIx64, shared->address);
	if (shared->line_count > 1)
		buffer_printf(text, " and %u like it", shared->line_count - 1);
}

static void add_lines_cell(struct cells *cells, const char *title, struct line_count lines)
{
	buffer_printf(cell_add(cells, CELL_NUMBER, .title = title, 11, 2), "%4.0f (%4.1f)", lines.aligned,
		      lines.average);
}

static void fill_region(struct cells *cells, const struct cell_table *rows, size_t index)
{
	static const struct layout_region blank = { .code.function = "" };
	const struct layout_type *type = rows->view;
	const struct layout_region *region = index < rows->count ? &type->regions.items[index] : &blank;

	word_percent(cell_add(cells, CELL_SHARE, .title = "Cost", 7, 2, region->percent), region->percent);
	add_lines_cell(cells, "Lines today", region->before);
	if (type->changes_layout)
		add_lines_cell(cells, "Lines after", region->after);
	struct buffer *text = cell_add(cells, CELL_TEXT, .title = "Code, and the members that it uses",
				       .gap = 2, .code = &region->code.resolved);
	word_name(text, region->code.function);
	if (region->is_loop) {
		buffer_text(text, ", loop");
		word_place(text, " at ", region->code.line);
	}
	buffer_text(text, region->has_callees ? ", with its callees:" : ":");
	for (uint32_t i = 0; i < MIN(region->members.count, NAMES_SHOWN); i++) {
		buffer_text(text, i ? ", " : " ");
		name_shorten(text, region->members.names[i]);
	}
	if (region->members.count > NAMES_SHOWN)
		buffer_printf(text, " and %u more", region->members.count - NAMES_SHOWN);
}

struct cell_table layout_region_table(const struct layout_type *type)
{
	return (struct cell_table){ fill_region,
				    type->verdict == VERDICT_TOO_FEW_SAMPLES ? 0 : type->regions.count, type,
				    NULL };
}

static void fill_sharer(struct cells *cells, const struct cell_table *rows, size_t index)
{
	const struct layout_line *line = rows->view;
	const struct layout_sharer *row = &line->sharers[index < rows->count ? index : 0];
	const struct sharer *sharer = row->sharer;

	word_percent(cell_add(cells, CELL_SHARE, .title = "Cost", 7, 2, sharer->heat), sharer->heat);
	buffer_decimal(cell_add(cells, CELL_NUMBER, .title = "Offset", 7, 1),
		       sharer_offset(line->line, sharer), 0);
	buffer_text(cell_add(cells, CELL_TEXT, .title = "Access", 6, 2), sharer->writes ? "writes" : "reads");
	buffer_text(cell_add(cells, CELL_TEXT, .title = "Kind", 5, 2),
		    sharer->is_truly_shared ? "true" : "false");
	if (line->line->hitm_samples)
		buffer_decimal(cell_add(cells, CELL_NUMBER, .title = "HITM", 6, 1), sharer->hitm_samples, 0);
	buffer_decimal(cell_add(cells, CELL_NUMBER, .title = "Thread", 8, 1), sharer->tid, 0);
	struct buffer *text =
		cell_add(cells, CELL_TEXT, .title = "Data and code", .gap = 2, .code = &row->code.resolved);
	buffer_printf(text, "%s, by %s in ", row->data, row->thread);
	word_name(text, row->code.function);
	word_place(text, " at ", row->code.line);
}

struct cell_table layout_sharer_table(const struct layout_line *line)
{
	assert(line->line->sharers.count);
	return (struct cell_table){ fill_sharer, line->line->sharers.count, line, NULL };
}

void layout_footnote_cells(struct cells *cells, const struct layout_view *view)
{
	if (view->types.count)
		buffer_printf(cell_add(cells, CELL_TEXT),
			      "Lines are cache lines of %u bytes, of one object that starts on a line (and "
			      "of one that lies anywhere).",
			      view->cache_line);
	else if (!view->hidden_types)
		buffer_text(cell_add(cells, CELL_TEXT), "No struct has samples.");
	if (view->hidden_types || view->hidden_lines)
		buffer_printf(cell_add(cells, CELL_TEXT),
			      "Under --percent-limit, not shown: %zu structs, %zu contended lines.",
			      view->hidden_types, view->hidden_lines);
	if (view->sharing_note)
		buffer_text(cell_add(cells, CELL_TEXT), view->sharing_note);
}
