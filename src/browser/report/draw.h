/* How the list of a report's rows is drawn. Its keys are in report_page.c. */
#pragma once

#include "browser/browser.h"
#include "browser/report/rows.h"

struct report_page {
	struct page page;
	struct report *report;
	const struct report_table *table; /* NULL if there are no samples */
	struct report_rows rows;
	int *natural_widths, *widths; /* for each column, in one block */
	double largest; /* percentage */
	bool has_bars;
	struct buffer text;
};

/* Call it when other rows are on show. */
void report_page_measure(struct report_page *self);

void report_page_write_title(struct page *page, struct pen *pen);
void report_page_write_heading(struct page *page, struct pen *pen);
void report_page_write_row(struct page *page, struct pen *pen, size_t index);
void report_page_draw(struct page *page, struct area area);
