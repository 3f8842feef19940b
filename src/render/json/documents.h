/*
 * Each view as members of an open JSON document; docs/json.md describes the fields. Where a function takes an
 * output, `json` writes to its text.
 */
#pragma once

#include "render/json/parts.h"
#include "render/output.h"
#include "view/diff/cycles.h"
#include "view/diff/listings.h"
#include "view/diff/streams.h"
#include "view/diff/table.h"
#include "view/layout/layout_view.h"
#include "view/listing/selection.h"
#include "view/locks/locks_view.h"
#include "view/report/thread_counts.h"
#include "view/types/type_stats.h"
#include "view/types/type_view.h"
#include "view/why/why_view.h"

/* --header and --stats. */
void render_about_json(struct json *json, const struct recording_info *recording);
void render_stats_json(struct json *json, const struct profile *profile);

void render_report_json(struct json *json, struct output *output, struct report *report);
void render_thread_counts_json(struct json *json, const struct thread_counts *counts);
void render_blocks_json(struct json *json, const struct blocks *blocks);

void render_listings_json(struct json *json, struct output *output, struct lister *lister,
			  const struct selection *selection, struct percent_type percent);

/* --data-type, --type-stat and --insn-stat. */
void render_types_json(struct json *json, const struct type_view *view, bool skips_empty);
void render_type_stats_json(struct json *json, const struct type_stats *stats);
void render_instruction_stats_json(struct json *json, const struct type_stats *stats);

void render_locks_json(struct json *json, const struct locks_view *view);
void render_why_json(struct json *json, const struct why_view *view);

/* The member "cause" or, of one that is undecided, "candidates". */
void json_finding_causes(struct json *json, const struct finding *finding);

void render_layout_json(struct json *json, const struct layout_view *view);

/* Parts of one type's object in that, which the page has too: "before" and "after", "members", "notes". */
void json_layout_sizes(struct json *json, const struct layout_type *type);
void json_layout_members(struct json *json, const struct layout_type *type);
void json_layout_notes(struct json *json, const struct layout_type *type);

/* The first names the recordings that any of the others compares. */
void render_recordings_json(struct json *json, const struct comparison *comparison);
void render_run_figures_json(struct json *json, const struct run_figures *figures, bool is_clear);
void render_diff_json(struct json *json, struct output *output, const struct diff *diff);
void render_cycles_diff_json(struct json *json, const struct cycles_diff *diff);
void render_stream_diff_json(struct json *json, const struct stream_diff *diff);
void render_listing_diff_json(struct json *json, const struct listing_diff *diff);
