/* Each view as text. Those that perf has keep its layout. */
#pragma once

#include "render/text/grid.h"
#include "view/diff/cells.h"
#include "view/diff/listings.h"
#include "view/diff/notes.h"
#include "view/diff/streams.h"
#include "view/layout/cells.h"
#include "view/listing/cells.h"
#include "view/listing/selection.h"
#include "view/locks/locks_view.h"
#include "view/report/cells.h"
#include "view/types/cells.h"
#include "view/types/type_stats.h"
#include "view/why/why_view.h"

void render_report(struct output *output, struct report *report, const struct grid_style *style);
void render_blocks(struct output *output, const struct blocks *blocks, const struct grid_style *style);

/* Of the binaries that have samples. */
void render_symbol_tables(struct buffer *out, const struct code_store *code, const struct profile *profile);

/* The call chains under a row of a report. */
void render_call_graph(struct buffer *out, struct report *report, const struct report_table *table,
		       const struct report_row *row, bool uses_colour);

/* Which letter stands for which branch counter, as comment lines; nothing if there are none. */
void render_counter_legend(struct buffer *out, const struct profile *profile);

void render_listings(struct output *output, struct lister *lister, const struct selection *selection,
		     struct row_options rows, const struct listing_style *style);

/* --data-type, --type-stat and --insn-stat. */
void render_types(struct output *output, const struct type_view *view, const struct types_style *style);
void render_type_stats(struct buffer *out, const struct type_stats *stats);
void render_instruction_stats(struct buffer *out, const struct type_stats *stats);

/* No more than `most` findings, and as many that are undecided. */
void render_why(struct buffer *out, const struct why_view *view, size_t most, bool uses_colour);

/* The largest three as comment lines, to end `hotlens run` with. `command` is the one that shows all. */
void render_why_summary(struct buffer *out, const struct why_view *view, const char *command, bool is_deep,
			bool uses_colour);

/* With no more than `most_lines` of each role. */
void render_locks(struct buffer *out, const struct locks_view *view, size_t most_lines, bool uses_colour);

void render_layout(struct buffer *out, const struct layout_view *view, bool uses_colour);

/* Source text for a compiler. With `keeps_bytes`, for a file: only control characters are escaped. */
void render_declaration(struct buffer *out, const char *text, bool keeps_bytes);

struct diff_style {
	struct grid_style grid;
	bool shows_period, shows_formula;
};

void render_run_figures(struct buffer *out, const struct run_figures *figures);
void render_diff(struct output *output, const struct diff *diff, const struct diff_style *style);
void render_diff_markdown(struct buffer *out, const struct diff *diff);
void render_cycles_diff(struct output *output, const struct cycles_diff *diff,
			const struct grid_style *style);
void render_stream_diff(struct output *output, const struct stream_diff *diff);
void render_listing_diff(struct output *output, const struct listing_diff *diff);

/* The comments that name the event and the recordings. */
void render_diff_heading(struct buffer *out, const struct comparison *comparison, const struct event *event);

/* As comments. It deinitialises them. */
void render_diff_notes(struct buffer *out, struct diff_notes *notes);
