#include "cli/commands/commands.h"
#include "cli/walk.h"
#include "render/text/lines.h"
#include "view/header/event_list.h"

#define AT(member) offsetof(struct event_list_options, member)

static const struct option options[] = {
	{ 'v', "verbose", OPTION_FLAG, AT(shows_attributes), NULL, "all that each was opened with" },
	{ 'F', "freq", OPTION_FLAG, AT(shows_rate), NULL, "the frequency or the period of each" },
	{ 'g', "group", OPTION_FLAG, AT(shows_groups), NULL, "a line for each group" },
	{ 0, "trace-fields", OPTION_FLAG, AT(shows_fields), NULL, "the fields of tracepoints" },
	{ 0 },
};

static void print_events(struct buffer *out, const struct header *header,
			 const struct event_list_options *shown)
{
	bool has_tracepoints = false, has_groups = false;
	struct buffer line = { 0 };

	for (size_t i = 0; i < header->attrs.count; i++, line.size = 0) {
		event_list_line(&line, header, i, shown);
		if (line.size)
			print_line(out, "%s", buffer_string(&line));
		has_tracepoints |= header->events.items[i]->type == EVENT_TRACEPOINT;
		has_groups |= header->events.items[i]->group_size > 1;
	}
	if (has_tracepoints && !shown->shows_fields)
		print_line(out,
			   "# Tip: use 'perf evlist --trace-fields' to show fields for tracepoint events");
	if (has_groups && !shown->shows_groups)
		print_line(out, "# Tip: use 'perf evlist -g' to show group information");
	buffer_deinit(&line);
}

struct error *evlist_command(struct session *session, char **words)
{
	struct event_list_options settings = { 0 };
	const struct option_group groups[] = { { "What to show", options, &settings },
					       INPUT_GROUPS(session),
					       { "Input", thread_options, session },
					       { 0 } };
	const struct command_line line = {
		"evlist",
		"[OPTIONS]",
		"Lists the events of a recording.",
		"  hotlens evlist -v\n"
		"  hotlens evlist --trace-fields -i sched.data\n",
		.groups = groups,
	};
	struct error *error;

	if (!session_parse(session, &line, words, NULL, &error))
		return error;
	if (settings.shows_groups && (settings.shows_attributes || settings.shows_rate))
		return error_usage(
			"--group option is not compatible with other options. Leave out -v and -F");
	if ((error = session_open(session)) ||
	    (error = file_source_require_one(&session->input.file, "evlist")))
		return error;
	/* A pipe may bring events and their names at any time, and its writer must be able to finish. */
	if (input_info(&session->input)->is_pipe &&
	    (error = input_walk(&session->input, &(struct input_walker){ 0 })))
		return error;
	output_forgo_pager(&session->output);
	print_events(&session->output.text, input_info(&session->input)->header, &settings);
	return NULL;
}
