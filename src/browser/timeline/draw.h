/* The state of the timeline's page, and how it looks. Its first row is of all threads together. */
#pragma once

#include "browser/browser.h"

struct timeline_page {
	struct page page;
	const struct timeline *timeline; /* NULL until it is read */
	VEC(const struct lane *) lanes; /* those that have the event, for the other rows */
	struct sample_selection marked; /* what Enter selects */
	struct range window; /* the slices on the screen */
	uint64_t cursor; /* a slice */
	struct range anchor; /* the slices at which marking began, while it `is_marking` */
	bool is_marking;
};

/* NULL for the row of all threads. */
static inline const struct lane *timeline_page_lane(const struct timeline_page *self, size_t row)
{
	return row && row <= self->lanes.count ? self->lanes.items[row - 1] : NULL;
}

/* The slices that share a column with this one, which is in the window. */
struct range timeline_page_column(const struct timeline_page *self, uint64_t slice);

bool timeline_page_has_marked(const struct timeline_page *self, const struct lane *lane);

void timeline_page_write_title(struct page *page, struct pen *pen);
void timeline_page_write_heading(struct page *page, struct pen *pen);
void timeline_page_write_row(struct page *page, struct pen *pen, size_t row);
void timeline_page_draw(struct page *page, struct area area);
