#include "browser/report/draw.h"

#include <inttypes.h>

#include "base/text.h"
#include "render/escape.h"
#include "render/text/report.h"

enum {
	GAP = 2,
	BAR_WIDTH = 8,
	BAR_FROM_WIDTH = 100,
	NARROWEST_COLUMN = 7,
	SYMBOL_WEIGHT = 3,
	WIDEST_COLUMN = 500
};

static bool is_text(const struct column *column)
{
	return column->kind == COLUMN_KEY || column->kind == COLUMN_IPC;
}

static const char *cell_text(struct report_page *self, const struct report_row *row,
			     const struct column *column)
{
	return column->kind == COLUMN_KEY
		       ? row->cells[column->key]
		       : report_measure_text(&self->text, self->report, self->table, row, column->kind, true);
}

static double bar_percent(const struct report_page *self, const struct report_row *row)
{
	return report_row_percent(self->report, self->table, row);
}

void report_page_measure(struct report_page *self)
{
	const struct columns *columns = &self->report->plan->shown;

	self->natural_widths = xreallocarray(self->natural_widths, 2 * columns->count, sizeof(int));
	self->widths = self->natural_widths + columns->count;
	self->largest = 0;
	for (uint32_t i = 0; i < columns->count; i++) {
		const struct column *column = &columns->items[i];
		size_t width = strlen(column->title);

		vec_for_each (shown, &self->rows.shown) {
			if (shown->node)
				continue;
			size_t filled = escaped_width(cell_text(self, shown->row, column));
			width = MAX(width, filled);
			if (!is_text(column) && column->kind != COLUMN_PERIOD)
				break;
		}
		self->natural_widths[i] = (int)MIN(width, WIDEST_COLUMN);
	}
	vec_for_each (shown, &self->rows.shown)
		self->largest = MAX(self->largest, bar_percent(self, shown->row));
}

/* The widest columns give way first, names of functions last. Scrolling sideways shows them whole. */
static void fit_columns(struct report_page *self, int room)
{
	const struct report_plan *plan = self->report->plan;

	memcpy(self->widths, self->natural_widths, plan->shown.count * sizeof *self->widths);
	for (uint32_t i = 0; i < plan->shown.count; i++)
		room -= self->widths[i] + (i ? GAP : 0);
	for (; room < 0 && !self->page.shift; room++) {
		int *widest = NULL, most = 0;

		for (uint32_t i = 0; i < plan->shown.count; i++) {
			const struct column *column = &plan->shown.items[i];

			if (column->kind != COLUMN_KEY || self->widths[i] <= NARROWEST_COLUMN)
				continue;
			int claim = self->widths[i] * (plan->keys.items[column->key]->traits &
								       (KEY_SHOWS_SYMBOL | KEY_NEEDS_TYPES)
							       ? 1
							       : SYMBOL_WEIGHT);
			if (claim > most) {
				most = claim;
				widest = &self->widths[i];
			}
		}
		if (!widest)
			break;
		--*widest;
	}
}

static void write_path(struct pen *pen, const char *path)
{
	pen_space(pen, 2);
	pen_text(pen, STYLE_FAINT, (int)escaped_width(path) <= pen_room(pen) ? path : path_base(path));
}

void report_page_write_title(struct page *page, struct pen *pen)
{
	const struct report_page *self = (struct report_page *)page;
	const struct report *report = self->report;
	uint64_t lost = report->profile->recording.lost_samples, samples = 0;

	if (!self->table) {
		pen_text(pen, STYLE_BOLD, page->browser->is_live ? "Waiting for samples" : "No samples");
		return;
	}
	for (uint32_t i = 0; i < self->table->events.count; i++)
		samples += self->table->totals[i].self.samples;
	pen_text(pen, STYLE_BOLD, self->table->title);
	if (report->tables.count > 1)
		pen_printf(pen, STYLE_PLAIN, " (%td of %zu: Tab)", self->table - report->tables.items + 1,
			   report->tables.count);
	pen_printf(pen, STYLE_PLAIN, "  %" PRIu64 " %s", samples,
		   report->plan->of_branches ? "branches" : "samples");
	if (lost)
		pen_printf(pen, STYLE_HOT, "  %" PRIu64 " lost", lost);
	for (uint32_t i = 0; i < report->plan->elided_count; i++)
		pen_printf(pen, STYLE_NOTE, "  %s: %s", report->plan->elided[i].name,
			   report->plan->elided[i].value);
	vec_for_each (zoom, &self->rows.zooms)
		pen_printf(pen, STYLE_ACCENT, zoom->kind == ZOOM_TEXT ? "  [/%s]" : "  [%s]",
			   zoom->text + strspn(zoom->text, " "));
	size_t all = self->table->rows.count + self->table->hidden_rows;
	if (self->rows.row_count < all)
		pen_printf(pen, STYLE_PLAIN, "  %zu of %zu rows, %.2f%%", self->rows.row_count, all,
			   self->rows.percent);
	else if (!page->browser->is_live)
		write_path(pen, report->profile->recording.name);
}

static bool shows_binary(const struct report_page *self, const struct column *column)
{
	return column->kind == COLUMN_KEY &&
	       self->report->plan->keys.items[column->key]->traits & KEY_SHOWS_BINARY;
}

/* With no row, the heading. */
static void write_cells(struct report_page *self, struct pen *pen, const struct report_row *row)
{
	const struct columns *columns = &self->report->plan->shown;
	const int *widths = pen->copy ? self->natural_widths : self->widths;
	bool needs_bar = self->has_bars && !pen->copy;

	for (uint32_t i = 0; i < columns->count; i++) {
		const struct column *column = &columns->items[i];
		const char *text = row ? cell_text(self, row, column) : column->title;
		enum style style = row ? STYLE_PLAIN : STYLE_BOLD;

		if (needs_bar && is_text(column)) {
			pen_bar(pen, BAR_WIDTH,
				row && self->largest > 0 ? bar_percent(self, row) / self->largest : 0);
			pen_space(pen, 1);
			needs_bar = false;
		}
		if (row && (column->kind == COLUMN_OVERHEAD || column->kind == COLUMN_CHILDREN))
			style = style_of_percent(report_measure(self->report, self->table, row, column->kind,
								self->table->main_column));
		else if (row && shows_binary(self, column))
			style = STYLE_SOURCE;
		/* Of a path that does not fit, the end says most. */
		if (shows_binary(self, column) && (int)escaped_width(text) > widths[i])
			text = path_base(text);
		(is_text(column) ? pen_name_cell : pen_right)(pen, style, widths[i], text);
		pen_space(pen, GAP);
	}
}

void report_page_write_heading(struct page *page, struct pen *pen)
{
	pen_space(pen, 1);
	write_cells((struct report_page *)page, pen, NULL);
}

static void write_frame(struct pen *pen, const char *before, const struct call_node *node)
{
	pen_text(pen, STYLE_FAINT, before);
	pen_name(pen, node->location->inlined ? STYLE_NOTE : STYLE_PLAIN, node->text);
	if (node->history)
		pen_printf(pen, STYLE_FAINT, " (%s)", node->history);
}

static void write_node(struct report_page *self, struct pen *pen, const struct shown_row *shown)
{
	const struct chain_options *options = &self->report->plan->chains;
	const struct call_path *path = shown->path;
	struct tally tally = path ? path->tally : shown->node->total;
	double percent = path ? path->percent : shown->node->percent;
	bool has_value = path || shown->starts_branch;

	self->text.size = 0;
	if (has_value && options->value == CHAIN_PERCENT)
		buffer_printf(&self->text, "%.2f%%", percent);
	else if (has_value)
		buffer_decimal(&self->text, options->value == CHAIN_COUNT ? tally.samples : tally.period, 0);
	pen_right(pen, style_of_percent(percent), options->value == CHAIN_PERIOD ? 14 : 7,
		  buffer_string(&self->text));
	write_frame(pen, " ", shown->node);
	for (uint32_t i = 1; path && options->style == CHAIN_FOLDED && i < path->depth; i++)
		write_frame(pen, ";", path->nodes[i]);
}

void report_page_write_row(struct page *page, struct pen *pen, size_t index)
{
	struct report_page *self = (struct report_page *)page;
	const struct shown_row *shown = &self->rows.shown.items[index];

	pen_space(pen, 2 * (int)shown->depth);
	pen_text(pen, STYLE_ACCENT, !shown->can_open ? " " : shown->is_open ? "-" : "+");
	if (shown->node)
		write_node(self, pen, shown);
	else
		write_cells(self, pen, shown->row);
}

void report_page_draw(struct page *page, struct area area)
{
	struct report_page *self = (struct report_page *)page;

	self->has_bars = area.width >= BAR_FROM_WIDTH;
	fit_columns(self, area.width - 2 - (self->has_bars ? BAR_WIDTH + 1 : 0));
	page_draw_rows(page, area);
}
