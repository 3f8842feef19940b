#include "cli/commands/commands.h"
#include "cli/findings.h"
#include "cli/options/shared.h"
#include "render/json/documents.h"
#include "render/text/views.h"

struct why_settings {
	struct why_options why;
	struct words_given functions;
	unsigned most;
	bool is_text, is_json;
};

#define AT(member) offsetof(struct why_settings, member)

static const struct option options[] = {
	PERCENT_LIMIT_OPTION(AT(why.request.percent_limit),
			     "smaller findings; with FUNCTION, of its time (2)"),
	{ 0, "top", OPTION_COUNT, AT(most), "N", "print no more findings than this; 0 for all (10)" },
	STDIO_OPTION(AT(is_text)),
	JSON_OPTION(AT(is_json)),
	{ 0 },
};

static struct error *check(const struct why_settings *settings)
{
	if (settings->functions.count > 1)
		return error_usage("why takes one function. Put a name with a space in quotes");
	return source_search_check(&settings->why.sources);
}

static struct error *show(struct session *session, struct why_settings *settings)
{
	struct why_view view;
	struct json json;

	settings->why.request.function = settings->functions.count ? settings->functions.items[0] : NULL;
	settings->why.sources.symfs = session->request.files.search.symfs;

	struct error *error = findings_make(&view, &session->input, &settings->why);
	if (!error)
		warn_if_empty(&session->input.code, &session->input.profile);
	if (!error && settings->is_json) {
		session_begin_json(session, &json, "why");
		render_why_json(&json, &view);
		session_end_json(session, &json);
	} else if (!error) {
		if (session->is_quiet) {
			view.heading = NULL;
			view.notes.count = 0;
		}
		render_why(&session->output.text, &view, settings->most ? settings->most : SIZE_MAX,
			   session->output.uses_colour);
	}
	why_view_deinit(&view);
	return error;
}

struct error *why_command(struct session *session, char **words)
{
	struct why_settings settings = {
		{ { USUAL_FINDING_PERCENT, .names_data = true }, .reads_sources = true }, .most = 10
	};
	const struct option_group groups[] = {
		{ "Findings", options, &settings },
		{ "Findings", source_options, &settings.why.sources },
		WALL_GROUP(session),
		SESSION_GROUPS(session),
	};
	const struct command_line line = {
		"why",
		"[OPTIONS] [FUNCTION]",
		"Says why the hot code is slow, and what to change.",
		"  hotlens run --deep --record-only -- ./program && hotlens why\n"
		"  hotlens why parse_line\n"
		"  hotlens why --json -i before.data\n",
		.groups = groups,
	};
	struct error *error;

	if (session_parse(session, &line, words, &settings.functions, &error) &&
	    !(error = check(&settings)) && !(error = session_open(session)))
		error = show(session, &settings);
	vec_deinit(&settings.functions);
	return error;
}
