/* How the list of a report's rows is drawn. Its keys are in page.c. */
#pragma once

#include "browser/report/rows.h"
#include "browser/table_page.h"

struct report_page {
	struct table_page list;
	struct report_rows rows;
	bool has_unoptimised; /* among its hot functions */
};

/* Call it when other rows are on show. */
void report_page_measure(struct report_page *self);

void report_page_write_title(struct page *page, struct pen *pen);
void report_page_write_row(struct page *page, struct pen *pen, size_t index);
