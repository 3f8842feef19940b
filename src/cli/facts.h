/* The options that print facts of the recording, before or in place of a command's own view. */
#pragma once

#include "cli/session.h"

struct facts_settings {
	bool shows_header, shows_only_header, shows_topology;
	bool shows_stats, shows_tasks, shows_mappings;
};

/* Their settings are a struct facts_settings. `script` has only the first. */
extern const struct option header_options[], facts_options[];

static inline bool facts_replace_view(const struct facts_settings *settings)
{
	return settings->shows_only_header || settings->shows_stats || settings->shows_tasks ||
	       settings->shows_mappings;
}

/* Adds the header of the open input, if it was asked for: to `json` or, if that is NULL, as text. */
void facts_add_header(struct session *session, const struct facts_settings *settings, struct json *json);

/* Prints what replaces the view, as a whole JSON document or as text. */
MUST_USE struct error *facts_show(struct session *session, const struct facts_settings *settings,
				  bool is_json, bool skips_empty);
