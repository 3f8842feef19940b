#include "cli/commands/commands.h"
#include "cli/options/shared.h"
#include "render/json/documents.h"
#include "render/text/views.h"

struct locks_settings {
	struct locks_options locks;
	unsigned most_lines;
	bool is_text, is_json;
};

#define AT(member) offsetof(struct locks_settings, member)

static const struct option options[] = {
	PERCENT_LIMIT_OPTION(AT(locks.percent_limit), "locks with less of the threads' time"),
	{ 0, "lines", OPTION_COUNT, AT(most_lines), "N", "print no more lines of each kind; 0 for all (3)" },
	STDIO_OPTION(AT(is_text)),
	JSON_OPTION(AT(is_json)),
	{ 0 },
};

static struct error *show(struct session *session, struct locks_settings *settings)
{
	struct input *input = &session->input;
	struct profile_spec spec = { 0 };
	struct locks_view view;
	struct json json;

	waited_ask(&spec);
	struct error *error = input_count(input, &spec);
	spec_deinit(&spec);
	if (error)
		return error;
	settings->locks.sources.symfs = session->request.files.search.symfs;
	locks_view_build(&view, &input->code, &input->profile, &settings->locks);
	if (settings->is_json) {
		session_begin_json(session, &json, "locks");
		render_locks_json(&json, &view);
		session_end_json(session, &json);
	} else {
		if (session->is_quiet) {
			view.heading = NULL;
			view.notes.count = 0;
		}
		render_locks(&session->output.text, &view,
			     settings->most_lines ? settings->most_lines : SIZE_MAX,
			     session->output.uses_colour);
	}
	locks_view_deinit(&view);
	return NULL;
}

struct error *locks_command(struct session *session, char **words)
{
	struct locks_settings settings = { .most_lines = 3 };
	const struct option_group groups[] = {
		{ "Locks", options, &settings },
		{ "Locks", source_options, &settings.locks.sources },
		WALL_GROUP(session),
		SESSION_GROUPS(session),
	};
	const struct command_line line = {
		"locks",
		"[OPTIONS]",
		"Lists the locks that threads waited for, with the lines that waited and those that held "
		"them.",
		"  hotlens run --wall --record-only -- ./server && hotlens locks\n"
		"  hotlens locks --no-idle --json\n",
		.groups = groups,
	};
	struct error *error;

	if (session_parse(session, &line, words, NULL, &error) &&
	    !(error = session_need_wall(session, "`locks`")) &&
	    !(error = source_search_check(&settings.locks.sources)) && !(error = session_open(session)))
		error = show(session, &settings);
	return error;
}
