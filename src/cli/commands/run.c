#include <fcntl.h>
#include <unistd.h>

#include "analysis/stacks/repair_profile.h"
#include "cli/commands/commands.h"
#include "cli/options/shared.h"
#include "cli/recording.h"
#include "cli/run_summary.h"
#include "record/destination.h"

struct run_settings {
	struct record_request request;
	struct call_graph_options call_graph;
	enum sampler_choice sampler;
	unsigned repeats;
	bool only_records, is_text;
};

#define AT(member) offsetof(struct run_settings, member)

static const struct option options[] = {
	OUTPUT_OPTION(AT(request.output), " (perf.data)"),
	{ 0, "repeat", OPTION_COUNT, AT(repeats), "N", "record so many runs, into the folder that -o names" },
	FREQUENCY_OPTION('F', AT(request.frequency)),
	CALL_GRAPH_OPTIONS(AT(call_graph)),
	{ 0, "wall", OPTION_FLAG, AT(request.wants_waits), NULL,
	  "record waiting too: each thread's whole life, with stacks" },
	{ 0, "deep", OPTION_FLAG, AT(request.is_deep), NULL,
	  "record whole stacks, and bursts of branches and data addresses" },
	{ 0, "memory", OPTION_FLAG, AT(request.wants_memory), NULL,
	  "record what `hotlens layout` needs to find false sharing" },
	SAMPLER_OPTION(AT(sampler)),
	{ 0, "record-only", OPTION_FLAG, AT(only_records), NULL, "do not open the recording" },
	STDIO_OPTION(AT(is_text)),
	{ 0 },
};

static void note_exit_code(struct session *session, const struct run_settings *settings, int exit_code)
{
	if (exit_code)
		warnings_add(&session->warnings, "%s ended with code %d", settings->request.command[0],
			     exit_code);
	session->exit_code = session->exit_code ? session->exit_code : exit_code;
}

static struct error *record_once(struct session *session, const struct run_settings *settings)
{
	const struct record_request *request = &settings->request;
	struct record_outcome outcome = { 0 };
	struct recorder recorder;
	struct error *error;

	if ((error = record_request_check(request)) || (error = destination_check(request)))
		return error;
	if (!(error = recording_start(session, &recorder, *request, settings->sampler)))
		error = recorder_run(&recorder, request->command, request->output, &outcome);
	recorder_close(&recorder);
	if (!error) {
		recording_keep_builds(session, request->output);
		note_exit_code(session, settings, outcome.exit_code);
	}
	return error;
}

/* A run that a signal cut short would not compare with the others, and is dropped. */
static struct error *fill_folder(struct session *session, const struct run_settings *settings,
				 struct recorder *recorder, struct runs_folder *folder,
				 struct repeated_input *input)
{
	while (folder->count < settings->repeats) {
		struct record_outcome outcome;

		recording_tell(session, "run %u of %u", folder->count + 1, settings->repeats);
		repeated_input_rewind(input);

		struct error *error =
			recording_add_run(recorder, settings->request.command, folder, &outcome);
		if (error)
			return error;
		if (recorder->signals.received) {
			runs_folder_drop_next(folder);
			session->exit_code = CHILD_SIGNALLED + recorder->signals.received;
			warnings_add(&session->warnings, "a signal stopped run %u of %u, which is not kept",
				     folder->count + 1, settings->repeats);
			break;
		}
		note_exit_code(session, settings, outcome.exit_code);
		folder->count++;
	}
	return folder->count ? recording_keep_runs(session, folder) : NULL;
}

/* Sets `*count` to the runs that were kept. */
static struct error *record_repeatedly(struct session *session, const struct run_settings *settings,
				       unsigned *count)
{
	struct record_request request = settings->request;
	struct runs_folder folder = { 0 };
	struct recorder recorder;
	struct error *error;

	if (!request.output)
		return error_usage("--repeat needs a folder for the runs. Name one with -o");
	if ((error = recording_check_runs("--repeat", settings->repeats, 1)) ||
	    (error = record_command_check(request.command[0])))
		return error;

	int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	struct repeated_input input = repeated_input_of(null, true, &session->warnings);
	request.streams[STDIN_FILENO] = input.stream;
	if (!(error = recording_start(session, &recorder, request, settings->sampler)) &&
	    !(error = runs_folder_open(&folder, request.output, "-o", settings->repeats)))
		error = fill_folder(session, settings, &recorder, &folder, &input);
	*count = folder.count;
	runs_folder_close(&folder);
	recorder_close(&recorder);
	close(null);
	return error;
}

static struct error *record_and_open(struct session *session, struct run_settings *settings)
{
	bool repeats = settings->repeats != RUNS_NOT_GIVEN;
	unsigned count = 1;

	if (!settings->request.command[0])
		return error_usage("name a command to record: hotlens run -- ./program");
	if (!settings->request.output && !repeats)
		settings->request.output = "perf.data";

	const char *path = settings->request.output;
	struct error *error =
		recording_choose_call_graph(&settings->call_graph, &settings->request.call_graph);
	if (!error)
		error = repeats ? record_repeatedly(session, settings, &count)
				: record_once(session, settings);
	if (error || !count)
		return error;
	if (settings->only_records)
		return NULL;
	error = report_command(session,
			       (char *[]){ "-i", (char *)path, settings->is_text ? "--stdio" : NULL, NULL });
	if (!error && settings->request.call_graph.mode == CALL_GRAPH_FP && !settings->request.is_deep)
		warn_of_missing_frame_pointers(&session->input.code, &session->input.profile);
	if (!error && !session->is_quiet)
		run_summary_show(session, settings->request.is_deep);
	return error;
}

struct error *run_command(struct session *session, char **words)
{
	struct run_settings settings = { .request.streams = { CHILD_INHERIT, CHILD_INHERIT, CHILD_INHERIT },
					 .repeats = RUNS_NOT_GIVEN };
	const struct option_group groups[] = {
		{ "Recording", options, &settings },
		LAST_GROUPS(session),
	};
	const struct command_line line = {
		"run",
		"[OPTIONS] [--] COMMAND [ARGUMENT...]",
		"Records a command in the best way that this machine offers, and opens the recording.",
		"  hotlens run -- ./program input.txt\n"
		"  hotlens run -g -o before.data --record-only -- ./program\n"
		"  hotlens run --repeat 5 -o before --record-only -- ./program\n"
		"  hotlens run --call-graph dwarf -- ./program\n"
		"  hotlens run --wall -- ./server\n"
		"  hotlens run --deep -- ./program\n"
		"  hotlens run --memory --record-only -- ./server && hotlens layout\n",
		groups,
		.stops_at_operand = true,
	};
	struct words_given command = { 0 };
	struct error *error;

	if (session_parse(session, &line, words, &command, &error)) {
		vec_push(&command, NULL);
		settings.request.command = command.items;
		error = record_and_open(session, &settings);
	}
	vec_deinit(&command);
	return error;
}
