/* A page whose rows are those of a table of cells, in columns that share the screen's width. */
#pragma once

#include "browser/browser.h"

struct table_column {
	int title, filled; /* the widths of its title and of its widest cell */
	int least, width;
	int weight; /* the heaviest and widest column gives way first */
};

/* It is the first member of each such kind's own struct. */
struct table_page {
	struct page page;
	int indent; /* the columns that the kind fills itself, before each row */

	/* Private. */
	struct cell_table rows;
	VEC(struct table_column) columns;
	double largest; /* percentage */
	bool has_bars;
};

/* Shows these rows, with room for the first `measured`. A row without cells is left to the kind to draw. */
void table_page_show(struct table_page *self, struct cell_table rows, size_t measured);

void table_page_write_row(struct page *page, struct pen *pen, size_t row);
void table_page_write_heading(struct page *page, struct pen *pen);
void table_page_draw(struct page *page, struct area area);
void table_page_deinit(struct page *page);

/* The members of such a struct page_kind, from `write_row` to `draw`. */
#define TABLE_PAGE_DRAWING table_page_write_row, table_page_write_heading, table_page_draw

/* Opens the listing at the code that the selected row leads to. */
void table_page_annotate(struct page *page, int key);
