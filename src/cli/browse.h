/* The way from a command into the terminal browser. */
#pragma once

#include "cli/session.h"
#include "view/report/plan.h"

struct view_cache;
struct listing_options;
struct listing_style;
struct live;

/* Zero is the default throughout. */
struct browse_request {
	const struct report_options *report;
	const struct listing_options *listing;
	const struct listing_style *style;
	bool folds_cold;
	bool hides_causes; /* listings get no findings until the user asks for those */

	/* What to open first. Leaving that leads to the list of functions. */
	const char *const *functions; /* as the user typed them */
	size_t function_count;
	const char *type; /* "" for the list of types */
	bool opens_hottest; /* the hottest function, if none is named */
	bool shows_blocks; /* --total-cycles */
	bool forgets; /* of a live profile: each refresh drops the old samples */
};

/* Whether the input and the output are a terminal that can show the browser. */
bool browse_is_possible(void);

/* Counts the recording of an open session, and browses it until the user quits. */
MUST_USE struct error *browse(struct session *session, const struct browse_request *request);

/* The same for a live profile, whose view cache was made with the request's options. */
MUST_USE struct error *browse_live(struct session *session, struct view_cache *views, struct live *live,
				   const struct browse_request *request);
