#include "cli/facts.h"

#include "cli/walk.h"
#include "render/json/documents.h"
#include "render/text/facts.h"

#define AT(member) offsetof(struct facts_settings, member)

const struct option header_options[] = {
	{ 0, "header", OPTION_FLAG, AT(shows_header), NULL, "start with what the recording says of itself" },
	{ 0, "header-only", OPTION_FLAG, AT(shows_only_header), NULL, "say only that" },
	{ 'I', "show-info", OPTION_FLAG, AT(shows_topology), NULL,
	  "add processors, caches and memory to either" },
	{ 0 },
};

const struct option facts_options[] = {
	{ 0, "stats|stat", OPTION_FLAG, AT(shows_stats), NULL, "only count the records of each kind" },
	{ 0, "tasks", OPTION_FLAG, AT(shows_tasks), NULL, "only list the tasks, each under its parent" },
	{ 0, "mmaps", OPTION_FLAG, AT(shows_mappings), NULL, "the same, with what each had mapped" },
	{ 0 },
};

void facts_add_header(struct session *session, const struct facts_settings *settings, struct json *json)
{
	if (!settings->shows_header && !settings->shows_only_header)
		return;
	if (json) {
		render_about_json(json, input_info(&session->input));
		return;
	}
	struct header_lines lines;

	header_lines_make(&lines, input_info(&session->input), settings->shows_topology);
	render_header(&session->output.text, &lines);
	header_lines_deinit(&lines);
}

struct task_reading {
	struct task_list list;
	const struct header *header;
};

static void take_record(void *context, struct record record)
{
	struct task_reading *reading = context;

	task_list_apply(&reading->list, reading->header, record);
}

static struct error *show_tasks(struct session *session, const struct facts_settings *settings)
{
	struct task_reading reading = { .header = input_info(&session->input)->header };
	struct error *error = file_source_require_one(&session->input.file, "a list of tasks");

	task_list_init(&reading.list);
	if (!error && !(error = input_walk(&session->input,
					   &(struct input_walker){ &reading, .take_record = take_record }))) {
		task_list_order(&reading.list, reading.header);
		facts_add_header(session, settings, NULL);
		render_tasks(&session->output, &reading.list, settings->shows_mappings);
	}
	task_list_deinit(&reading.list);
	return error;
}

struct error *facts_show(struct session *session, const struct facts_settings *settings, bool is_json,
			 bool skips_empty)
{
	bool shows_stats = settings->shows_stats && !settings->shows_only_header;
	struct error *error;
	struct json json;

	if (settings->shows_tasks || settings->shows_mappings) {
		if (settings->shows_stats || is_json)
			return error_usage("--tasks and --mmaps can't be used together with %s",
					   is_json ? "--json" : "--stats");
		if (!settings->shows_only_header)
			return show_tasks(session, settings);
	}
	if (shows_stats && (error = input_count_records(&session->input, NULL)))
		return error;
	if (is_json)
		session_begin_json(session, &json, shows_stats ? "stats" : "header");
	facts_add_header(session, settings, is_json ? &json : NULL);
	if (shows_stats && is_json)
		render_stats_json(&json, &session->input.profile);
	else if (shows_stats)
		render_record_stats(&session->output.text, &session->input.profile, skips_empty);
	if (is_json)
		session_end_json(session, &json);
	return NULL;
}
