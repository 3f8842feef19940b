#include "browser/table_page.h"

#include "browser/listing/page.h"
#include "render/escape.h"

enum {
	GAP = 2,
	BAR_WIDTH = 8,
	BAR_FROM_WIDTH = 100,
	NARROWEST_COLUMN = 7,
	WIDEST_COLUMN = 500,
	MINOR_WEIGHT = 3
};

/* The cells of a row's first line, or those of the heading. */
static struct cells *cells_of(struct table_page *self, size_t row)
{
	struct cells *cells = cell_table_row(&self->rows, row, &self->page.cells);

	while (cells->list.count > self->columns.count)
		cells_drop_last(cells);
	return row < self->rows.count ? cells : cells_to_heading(cells);
}

static double largest_share(const struct cells *cells)
{
	double largest = 0;

	vec_for_each (cell, &cells->list)
		largest = cell->kind == CELL_SHARE ? fmax(largest, cell->percent) : largest;
	return largest;
}

void table_page_show(struct table_page *self, struct cell_table rows, size_t measured)
{
	struct cells *cells = cells_to_titles(cell_table_row(&rows, rows.count, &self->page.cells));

	self->rows = rows;
	self->page.row_count = rows.count;
	self->largest = 0;
	self->columns.count = 0;
	vec_for_each (title, &cells->list)
		vec_push(&self->columns,
			 (struct table_column){ (int)cell_span(cells, title).size, 0,
						MAX(title->width, NARROWEST_COLUMN),
						.weight = title->kind == CELL_NAME ? 1 : MINOR_WEIGHT });
	for (size_t row = 0; row < MIN(rows.count, measured); row++) {
		self->largest = fmax(self->largest, largest_share(cells_of(self, row)));
		vec_for_each (cell, &cells->list) {
			struct table_column *column = &self->columns.items[cell - cells->list.items];
			int width = (int)escaped_width(cell_text(cells, cell));

			column->filled = MAX(column->filled, MIN(width, WIDEST_COLUMN));
			column->least = MAX(column->least, cell_is_number(cell) ? width : 0);
		}
	}
}

static int natural_width(const struct table_column *column)
{
	return MAX(column->title, column->filled);
}

/* Titles give way first, names of functions last, and numbers never. */
static int room_to_spare(const struct table_column *column)
{
	if (column->width <= column->least)
		return 0;
	return column->width *
	       (column->width > column->filled ? MINOR_WEIGHT * WIDEST_COLUMN : column->weight);
}

/* Scrolling sideways shows everything whole. */
static void fit_columns(struct table_page *self, int room)
{
	vec_for_each (column, &self->columns)
		room -= (column->width = natural_width(column)) + (column > self->columns.items ? GAP : 0);
	for (; room < 0 && !self->page.shift; room++) {
		struct table_column *widest = self->columns.items;

		vec_for_each (column, &self->columns)
			widest = room_to_spare(column) > room_to_spare(widest) ? column : widest;
		if (!self->columns.count || !room_to_spare(widest))
			break;
		widest->width--;
	}
}

/* The bar stands between the first numbers and the first words. */
void table_page_write_row(struct page *page, struct pen *pen, size_t row)
{
	struct table_page *self = (struct table_page *)page;
	struct cells *cells = cells_of(self, row);
	bool needs_bar = self->has_bars && !pen->copy;

	vec_for_each (cell, &cells->list) {
		const struct table_column *column = &self->columns.items[cell - cells->list.items];

		if (needs_bar && !cell_is_number(cell)) {
			pen_bar(pen, BAR_WIDTH,
				row < self->rows.count && self->largest > 0
					? largest_share(cells) / self->largest
					: 0);
			pen_space(pen, 1);
			needs_bar = false;
		}
		pen_cell(pen, cells, cell,
			 pen->copy ? MAX(natural_width(column), (int)escaped_width(cell_text(cells, cell)))
				   : column->width);
		pen_space(pen, GAP);
	}
}

void table_page_write_heading(struct page *page, struct pen *pen)
{
	pen_space(pen, ((struct table_page *)page)->indent);
	table_page_write_row(page, pen, page->row_count);
}

void table_page_draw(struct page *page, struct area area)
{
	struct table_page *self = (struct table_page *)page;
	int room = area.width - 1 - self->indent, titles = 0;

	vec_for_each (column, &self->columns)
		titles += column->title + GAP;
	self->has_bars = area.width >= BAR_FROM_WIDTH && titles + BAR_WIDTH < room;
	fit_columns(self, room - (self->has_bars ? BAR_WIDTH + 1 : 0));
	page_draw_rows(page, area);
}

void table_page_deinit(struct page *page)
{
	vec_deinit(&((struct table_page *)page)->columns);
}

void table_page_annotate(struct page *page, UNUSED int key)
{
	if (page->selected >= page->row_count)
		return;
	const struct cells *cells = cells_of((struct table_page *)page, page->selected);
	vec_for_each (cell, &cells->list)
		if (cell->code)
			listing_page_open(page->browser, *cell->code, true);
}
