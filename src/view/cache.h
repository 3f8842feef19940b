/*
 * All the views of one profile, for a reader who moves between them. Each is made when it is first asked for
 * and kept until the profile is replaced; decoded functions are kept for good.
 */
#pragma once

#include "view/listing/listing.h"
#include "view/report/blocks.h"
#include "view/report/report.h"
#include "view/types/background.h"

struct view_cache {
	struct code_store *code;
	const struct profile *profile; /* NULL until view_cache_take_profile() */
	struct profile_spec spec; /* what that has to be counted with */
	struct lister lister;
	struct background_types background; /* the types */
	struct report_options options; /* of the first report */

	/* Private. */
	struct report_options planned;
	struct report_plan plan;
	struct report report;
	struct blocks blocks;
	bool has_report, has_blocks, lister_has_profile;
	struct table listings;
	struct arena arena;
};

/* Checks the options. Deinitialise the view cache whether or not this fails. */
MUST_USE struct error *view_cache_init(struct view_cache *views, struct code_store *code,
				       const struct recording_info *recording,
				       const struct report_options *report,
				       const struct listing_options *listing);
void view_cache_deinit(struct view_cache *views);

/* Drops the views of the profile before. Not while the background is busy. */
void view_cache_take_profile(struct view_cache *views, const struct profile *profile);

/* Changes the report's keys, as far as what was counted allows; NULL for the usual ones. */
MUST_USE struct error *view_cache_sort(struct view_cache *views, const char *keys);
MUST_USE struct error *view_cache_switch_hierarchy(struct view_cache *views);

struct report *view_cache_report(struct view_cache *views);
MUST_USE struct error *view_cache_blocks(struct view_cache *views, const struct blocks **blocks);

/* With the current profile. */
struct lister *view_cache_lister(struct view_cache *views);

/* Of the function that `resolved` is in, with its text and, unless it is very large, its types. */
MUST_USE struct error *view_cache_listing(struct view_cache *views, struct resolved_address resolved,
					  const struct listing **listing);

bool view_cache_has_typed(const struct view_cache *views, const struct listing *listing);

/* Makes a listing again, in place and with types. Its lines keep their numbers; count it anew. */
void view_cache_type_listing(struct view_cache *views, const struct listing *listing);

/* The events that are shown side by side with this one. */
struct event_set view_cache_events(struct view_cache *views, uint32_t event);

/* The sampled function that "name@plt" or "name@got" stands for. No symbol if there is none. */
struct resolved_address view_cache_imported(struct view_cache *views, const char *name);
