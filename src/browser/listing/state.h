/*
 * What the files of the listing's page share: its rows, its folds and the link between its two panes. The
 * cursor belongs to an instruction, not to a row, since rows come and go.
 */
#pragma once

#include "browser/browser.h"
#include "view/listing/links.h"

struct listing_page {
	struct page page;
	const struct listing *listing;
	struct listing_costs costs;
	const char *only_inlined; /* the function that is shown and counted, if not all; else NULL */
	struct row_options options;
	enum choice *choices; /* for each line: what the reader has folded or opened */
	struct listing_rows rows, source_rows;
	uint32_t *row_of; /* for each line: its row, or that of its fold */
	VEC(uint32_t) trail; /* the lines that jumps were followed from */
	struct page source_pane; /* its cursor, while it merely follows the instructions */
	bool is_split, folds_inlined;

	/* For drawing. */
	uint64_t *inputs; /* for each line: the registers that it sets for the line `inputs_of` */
	uint32_t inputs_of;
	uint64_t largest_period; /* of a line */
	bool is_narrow;
	struct listing_widths widths;
	struct buffer text;
	struct arena counts_arena, rows_arena;
};

/* state.c */
void listing_page_recount(struct page *page);
void listing_page_deinit(struct page *page);

/* Makes the rows again, with the cursor where it was. */
void listing_page_arrange(struct listing_page *self);

/* The instruction of a row; of a heading, the first under it. */
uint32_t listing_page_line_of(const struct listing_page *self, size_t row);

/* NULL unless the cursor is on an instruction. */
const struct listing_line *listing_page_selected(const struct listing_page *self);

/* Opens a fold if it has to. */
void listing_page_show(struct listing_page *self, uint32_t line);

/* For the browser's event. */
struct tally listing_page_cost(const struct listing_page *self, uint32_t line);

/* The next line in order of cost, or the one before. NO_INDEX stands before and after all lines. */
uint32_t listing_page_next_hot(const struct listing_page *self, uint32_t line, bool is_backwards);

/* folds.c */
void listing_page_fold(struct page *page, int key);

/* All inlined code for "i", else the cold stretches. */
void listing_page_fold_all(struct page *page, int key);

/* draw.c */
void listing_page_write_title(struct page *page, struct pen *pen);
void listing_page_write_heading(struct page *page, struct pen *pen);
void listing_page_write_row(struct page *page, struct pen *pen, size_t index);

/* panes.c */
void listing_page_draw(struct page *page, struct area area);

/* The cursor moves to the source, until the user comes back. */
void listing_page_enter_source(struct page *page, int key);
