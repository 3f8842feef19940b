/*
 * All the views of one study, for a reader who moves between them. Each is made when it is first asked for
 * and kept until the profile changes; decoded functions are kept for good.
 */
#pragma once

#include "view/listing/listing.h"
#include "view/report/blocks.h"
#include "view/report/report.h"
#include "view/types/background.h"

struct explorer {
	struct study *study;
	struct count_options counting; /* what the study has to be counted with */
	struct lister lister;
	struct survey survey; /* the types */

	/* Private. */
	struct report_options options;
	struct report_plan plan;
	struct report report;
	struct blocks blocks;
	bool has_report, has_blocks, lister_has_profile;
	struct table listings;
	struct arena arena;
};

/* Checks the options. Deinitialise the explorer whether or not this fails. */
MUST_USE struct error *explorer_init(struct explorer *explorer, struct study *study,
				     const struct report_options *report,
				     const struct listing_options *listing);
void explorer_deinit(struct explorer *explorer);

/*
 * Drops the views that hold counts. Call it before the profile is replaced, and not while the survey is busy.
 */
void explorer_forget(struct explorer *explorer);

/* Changes the report's keys, as far as what was counted allows; NULL for the usual ones. */
MUST_USE struct error *explorer_sort(struct explorer *explorer, const char *keys);

struct report *explorer_report(struct explorer *explorer);
MUST_USE struct error *explorer_blocks(struct explorer *explorer, const struct blocks **blocks);

/* With the current profile. */
struct lister *explorer_lister(struct explorer *explorer);

/* Of the function that `spot` is in, with its text and, unless it is very large, its types. */
MUST_USE struct error *explorer_listing(struct explorer *explorer, struct spot spot,
					const struct listing **listing);

bool explorer_has_typed(const struct explorer *explorer, const struct listing *listing);

/* Makes a listing again, in place and with types. Its lines keep their numbers; count it anew. */
void explorer_type_listing(struct explorer *explorer, const struct listing *listing);

/* The events that are shown side by side with this one. */
struct event_set explorer_events(struct explorer *explorer, uint32_t event);

/*
 * The sampled function that a PLT entry or GOT slot, "name@plt" or "name@got", stands for. No symbol if none.
 */
struct spot explorer_imported(struct explorer *explorer, const char *name);
