/*
 * One screen of the browser: a list of rows with a cursor. A kind of page says how to write a row and which
 * keys it has; moving, scrolling, searching, saving and the help come from that.
 */
#pragma once

#include "browser/pen.h"

struct page;

struct binding {
	int keys[4];
	const char *label; /* the keys, as the help spells them */
	const char *hint; /* a word for the bottom line; may be NULL */
	const char *help;
	void (*act)(struct page *page, int key);
};

/* clang-format off */
#define KEYS(...) { __VA_ARGS__ }
#define PAGE_SEARCH_BINDING(act) \
	{ KEYS('/', 'n', 'N'), "/ n N", "search", "search; find the next match, or the one before", act }
#define PAGE_EVENT_BINDING(act) \
	{ KEYS('\t', KEY_BTAB), "Tab Shift-Tab", NULL, "show the next event, or the one before", act }
/* clang-format on */

struct page_kind {
	const char *name;
	const struct binding *bindings; /* ends with a zeroed one */
	void (*write_title)(struct page *page, struct pen *pen);
	void (*write_row)(struct page *page, struct pen *pen, size_t row);

	/* The rest may be NULL. */
	void (*write_heading)(struct page *page, struct pen *pen);
	void (*draw)(struct page *page, struct area area); /* in place of page_draw_rows() */
	void (*recount)(struct page *page); /* the view cache's views are gone, and must be asked for again */
	void (*deinit)(struct page *page);
	const char *file_name; /* for page_save() */
	const char *(*full_name)(struct page *page); /* of the type under the cursor; NULL if there is none */
};

/* It is the first member of each kind's own struct, which is allocated. */
struct page {
	const struct page_kind *kind;
	struct browser *browser;
	size_t row_count, selected, top;
	int height; /* of the rows, when they were last drawn */
	int shift; /* columns that are scrolled out to the left */
	struct cells cells; /* of what is being drawn */
	bool hides_heading;
	bool is_stale; /* it has yet to be recounted */
};

/* The keys that all pages have, unless they use them otherwise. */
extern const struct binding page_bindings[], live_bindings[];

/* The heading, and the rows around the cursor. */
void page_draw_rows(struct page *page, struct area area);

/* The two halves of that: keeps the cursor within `height` rows, and starts a row with the cursor's mark. */
void page_scroll(struct page *page, int height);
struct pen page_begin_row(struct page *page, struct area area, size_t row, enum shade shade);

/* The action of the arrows, Home, End and the paging keys. Others do nothing. */
void page_move(struct page *page, int key);

/* Scrolls to the left for "<", else to the right. */
void page_shift(struct page *page, int key);

/* A row that is out of sight comes to the middle. */
void page_select(struct page *page, size_t row);

/* Asks for a text unless `key` is n or N, and tells the direction to search in: 1, -1, or 0 for none. */
int page_ask_search(struct page *page, int key);

/* The action of /, n and N. */
void page_search(struct page *page, int key);

/* Moves the browser on to the next event that has samples; with Shift-Tab, back. */
void page_switch_event(struct page *page, int key);

/* These write the page as text to a new file, and say so. A number ends its name if that is taken. */
void page_save(struct page *page, int key);
void page_save_annotation(struct page *page, const char *subject);
