/* The cells of the hot types and of their members, in the manner of perf's --data-type. */
#pragma once

#include "view/cell.h"
#include "view/types/type_view.h"

struct types_style {
	bool shows_samples, shows_period; /* in place of percentages */
	bool skips_empty, is_quiet;
};

/* One type as it is shown. */
struct shown_type {
	const struct outline *outline;
	const struct type_section *section; /* NULL if its event has no samples */
	const struct hot_type *hot; /* NULL if the type has none */
	struct types_style style;
};

/* For each event: all accesses, the reads, the writes, and any latency. They are blank if `costs` is NULL. */
void member_cost_cells(struct cells *cells, const struct shown_type *type, const struct data_cost *costs);

/* Those of a row of the outline, its offset and its size, and last its declaration. */
void member_cells(struct cells *cells, const struct shown_type *type, uint32_t index);

/* A line without figures between the members. Returns the buffer for its words. */
struct buffer *member_remark_cells(struct cells *cells, const struct shown_type *type, uint32_t depth,
				   enum style style);

/* The line before the first member that begins in a cache line. */
void cache_line_cells(struct cells *cells, const struct shown_type *type, uint32_t index,
		      unsigned cache_line);

/* "in depth at shop.c:38 (inlined is_offered)". */
void word_use_place(struct buffer *out, const struct member_use *use);

/* Adds a cell for each line that is said of a member that is not cold: its cache levels, and its hot uses. */
void member_note_cells(struct cells *cells, const struct shown_type *type, uint32_t index);

/* "77 samples, 34.39%". */
void word_type_cost_with(struct buffer *out, const struct type_section *section, const struct hot_type *type,
			 const char *between);

static inline void word_type_cost(struct buffer *out, const struct type_section *section,
				  const struct hot_type *type)
{
	word_type_cost_with(out, section, type, ", ");
}

/* Adds two cells, a name and its shares, for each class of access that has samples. */
void access_class_cells(struct cells *cells, const struct type_section *section, bool with_typed);

/* A type in a list of those of the first event. With no `type`, the cells have only their titles. */
void hot_type_cells(struct cells *cells, const struct type_section *section, const struct hot_type *type);
