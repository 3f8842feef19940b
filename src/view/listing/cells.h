/*
 * The cells of a listing. A row has figures, in columns, and then words; between them whoever shows it draws
 * the address, the loops and the arrows. A figure that is a sum of other rows is in brackets, so that the
 * plain ones in a column add up to the function's.
 */
#pragma once

#include "view/cell.h"
#include "view/listing/notes.h"
#include "view/listing/rows.h"

/* Which instructions have labels, beside the targets of jumps. */
enum labelling { LABELS_ON_TARGETS, LABELS_ON_CALLS, LABELS_ON_ALL };

/* Zero is the default throughout. */
struct listing_style {
	struct percent_type percent;
	bool shows_samples, shows_period; /* in place of percentages */
	bool has_labels; /* --stdio2: labels and arrows in place of addresses */
	bool shows_addresses, counts_jumps; /* with that: addresses after all; the jumps to each label */
	enum labelling labels;
	enum choice line_numbers; /* of the source's rows, likewise */
	bool shows_bytes, by_source;
	bool shows_places; /* -l: hot instructions name their source lines */
	bool places_all_lines; /* and so do the cold ones */
	bool hides_types, hides_extremes; /* of the accesses; of the cycles */
	bool is_narrow; /* leaves out the padding, and what is least needed */
};

static inline bool style_uses_offsets(const struct listing_style *style)
{
	return style->has_labels && !style->shows_addresses;
}

/* Whether an instruction's address or label is shown. */
bool line_shows_address(const struct listing_line *line, const struct listing_style *style);

/* The function's name, where it is from, and its share of everything. */
void listing_title_cells(struct cells *cells, const struct listing_costs *costs,
			 const struct listing_style *style);

/* One for each event. `tallies` may be NULL. */
void listing_cost_cells(struct cells *cells, const struct listing_costs *costs, const struct tally *tallies,
			bool is_sum, const struct listing_style *style);

/* Those, and the other columns. A zeroed row has just their titles. */
void listing_figure_cells(struct cells *cells, const struct listing_costs *costs,
			  const struct listing_row *row, const struct listing_style *style);

/* If not, its figures are like those of any other such instruction, or of any other such heading. */
bool listing_row_has_figures(const struct listing_costs *costs, const struct listing_row *row);

/* An instruction with its notes, a line of source, or a heading. */
void listing_word_cells(struct cells *cells, const struct listing_costs *costs, const struct listing_row *row,
			const struct listing_style *style);

/* The inlined call that all of a fold's lines belong to, if there is one. */
void listing_fold_origin_cells(struct cells *cells, const struct listing *listing,
			       const struct listing_row *fold);

/* The most columns that each of these takes in some rows. */
struct listing_widths {
	int address; /* or label */
	int place, bytes, loops;
};

struct listing_widths listing_widths_of(const struct listing *listing, struct listing_rows rows,
					const struct listing_style *style);

/* How many loops are drawn around a row. */
int listing_row_depth(const struct listing *listing, const struct listing_row *row);

/* Where control goes from an instruction. */
enum line_arrow { ARROW_NONE, ARROW_UP, ARROW_DOWN, ARROW_OUT, ARROW_BACK };

enum line_arrow line_arrow_of(const struct listing *listing, uint32_t index);
