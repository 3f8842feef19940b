#include "browser/report/draw.h"

#include <inttypes.h>

#include "base/text.h"
#include "render/escape.h"
#include "view/report/cells.h"

enum { COST_WIDTH = 7, PERIOD_WIDTH = 14 }; /* in call graphs */

static void fill_row(struct cells *cells, const struct cell_table *table, size_t index)
{
	const struct report_rows *rows = table->view;
	const struct shown_row *shown = index < table->count ? &rows->shown.items[index] : NULL;

	if (rows->table && !(shown && shown->node))
		report_tree_cells(cells, rows->report, rows->table, shown ? shown->row : NULL);
}

void report_page_measure(struct report_page *self)
{
	table_page_show(&self->list,
			(struct cell_table){ fill_row, self->rows.shown.count, &self->rows, NULL }, SIZE_MAX);
}

static void write_path(struct pen *pen, const char *path)
{
	pen_space(pen, 2);
	pen_text(pen, STYLE_FAINT, (int)escaped_width(path) <= pen_room(pen) ? path : path_base(path));
}

void report_page_write_title(struct page *page, struct pen *pen)
{
	const struct report_page *self = (struct report_page *)page;
	const struct report *report = self->rows.report;
	const struct report_table *table = self->rows.table;
	uint64_t lost = report->profile->recording.lost_samples;

	if (!table) {
		pen_text(pen, STYLE_BOLD, page->browser->is_live ? "Waiting for samples" : "No samples");
		return;
	}
	pen_text(pen, STYLE_BOLD, table->title);
	if (report->tables.count > 1)
		pen_printf(pen, STYLE_PLAIN, " (%td of %zu: Tab)", table - report->tables.items + 1,
			   report->tables.count);
	pen_printf(pen, STYLE_PLAIN, "  %" PRIu64 " %s", table->sum.self.samples,
		   table->bursts	       ? "traced branches"
		   : report->plan->of_branches ? "branches"
					       : "samples");
	if (table->has_lent_callers)
		pen_text(pen, STYLE_NOTE, "  borrowed callers");
	if (self->has_unoptimised)
		pen_text(pen, STYLE_HOT, "  hot code is " UNOPTIMISED_TAG);
	if (lost)
		pen_printf(pen, STYLE_HOT, "  %" PRIu64 " lost", lost);
	for (uint32_t i = 0; i < report->plan->elided_count; i++)
		pen_printf(pen, STYLE_NOTE, "  %s: %s", report->plan->elided[i].name,
			   report->plan->elided[i].value);
	vec_for_each (zoom, &self->rows.zooms)
		pen_printf(pen, STYLE_ACCENT, zoom->kind == ZOOM_TEXT ? "  [/%s]" : "  [%s]",
			   zoom->text + strspn(zoom->text, " "));
	if (self->rows.row_count < self->rows.unfiltered_count)
		pen_printf(pen, STYLE_PLAIN, "  %zu of %zu rows, %.2f%%", self->rows.row_count,
			   self->rows.unfiltered_count, self->rows.percent);
	else if (!page->browser->is_live)
		write_path(pen, report->profile->recording.name);
}

static void write_node(struct cells *cells, struct pen *pen, const struct chain_options *options,
		       const struct shown_row *shown)
{
	const struct call_path *path = shown->path;

	if (path || shown->starts_branch)
		call_cost_cell(cells, options, path ? path->tally : shown->node->total,
			       path ? path->percent : shown->node->percent);
	else
		cell_add(cells, CELL_NUMBER);
	cells->list.items->width = options->value == CHAIN_PERIOD ? PERIOD_WIDTH : COST_WIDTH;
	call_frame_cells(cells, " ", shown->node);
	for (uint32_t i = 1; path && options->style == CHAIN_FOLDED && i < path->depth; i++)
		call_frame_cells(cells, ";", path->nodes[i]);
	pen_cells(pen, cells);
}

void report_page_write_row(struct page *page, struct pen *pen, size_t index)
{
	const struct report_rows *rows = &((struct report_page *)page)->rows;
	const struct shown_row *shown = &rows->shown.items[index];

	pen_space(pen, 2 * (int)shown->depth);
	pen_text(pen, STYLE_ACCENT, !shown->can_open ? " " : shown->is_open ? "-" : "+");
	if (shown->node)
		write_node(cells_clear(&page->cells), pen, &rows->report->plan->chains, shown);
	else
		table_page_write_row(page, pen, index);
}
