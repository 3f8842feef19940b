/* The words beside a listing's lines. Every form of the listing takes them from here. None is escaped. */
#pragma once

#include "view/listing/branches.h"

/* "memcpy@plt", "table+0x18". */
void note_reference(struct buffer *out, const struct reference *reference);

/* "jne    4f" with labels, else "jne    114f <work+0x4f>". */
void note_instruction(struct buffer *out, const struct listing *listing, uint32_t index, bool has_labels);

/* For a place in any image, such as where an indirect call went. */
struct reference reference_to_place(const struct lister *lister, struct code_address ip);

/* "a.c:12". */
void note_source_place(struct buffer *out, const struct listing_source *source);

static inline int source_place_width(const struct listing_source *source)
{
	return (int)source->label_length + 1 + digit_count(source->place.line, 10);
}

/* "loop 2, in loop 1: 4.0 trips, 2.50 cycles each". */
void note_loop(struct buffer *out, const struct listing_costs *costs, uint32_t loop, bool is_end);

/* "4f:" with labels, else "114f:". */
void note_line_address(struct buffer *out, const struct listing *listing, uint32_t index, bool has_labels);

/* How a line's notes name the field that it touches. The page shows that apart, and notes only the data. */
enum type_note { TYPE_NOTE_LABELLED, TYPE_NOTE_SHORT, TYPE_NOTE_APART, TYPE_NOTE_NONE };

/* All that is said in a line's margin, between semicolons. */
void note_line(struct buffer *out, const struct listing_costs *costs, uint32_t line, enum type_note type);

/* Whether a line has enough of the stalls to be pointed at. */
bool line_probably_stalled(const struct listing_costs *costs, uint32_t line);

static inline double line_stalled_percent(const struct listing_costs *costs, uint32_t line)
{
	return 100 * costs->stalls[line];
}
