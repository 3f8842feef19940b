/* What `diff` and `compare` share: their options, and the way from recordings to a printed difference. */
#pragma once

#include "cli/session.h"
#include "render/text/views.h"

struct diff_settings {
	struct words_given recordings;
	const char *commands[SIDES]; /* that `compare` ran for them; else NULL */
	struct diff_options diff;
	struct diff_style style;
	struct listing_options listing;
	const char *method, *function;
	enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_MARKDOWN } format;
	bool shows_streams, shows_spread, is_text, is_json;
};

extern const struct option diff_options[], diff_output_options[], diff_filter_options[];

/* clang-format off */
#define DIFF_DEFAULTS { .diff = { .report.slices.from_start = true, .order = 1, .fail_above = -1 } }
#define DIFF_GROUPS(settings, session) \
	{ "What to compare", diff_options, &(settings) }, { "Output", diff_output_options, &(settings) }, \
	LISTING_GROUPS("With --annotate", (settings).listing), { "Input", force_options, session }, \
	WALL_GROUP(session), \
	FILTER_GROUP(diff_filter_options, session), FILTER_GROUP(filter_options, session), LAST_GROUPS(session)
/* clang-format on */

/* Checks the options, for so many recordings, and works out what follows from them. */
MUST_USE struct error *diff_settings_complete(struct diff_settings *settings, size_t recordings,
					      const struct session *session);

/* Prints the view, and sets the exit code. `is_clear`, unless NULL, says whether more runs are needless. */
MUST_USE struct error *diff_show(struct session *session, const struct diff_settings *settings,
				 bool *is_clear);
