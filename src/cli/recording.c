#include "cli/recording.h"

#include <stdio.h>

#include "record/build_cache.h"
#include "render/escape.h"

void recording_tell(const struct session *session, const char *format, ...)
{
	struct buffer line = { 0 };

	if (session->is_quiet)
		return;
	FORMAT_ARGUMENTS(text, format);
	escape_text(&line, text);
	free(text);
	fprintf(stderr, "hotlens: %s.\n", buffer_string(&line));
	buffer_deinit(&line);
}

struct error *recording_choose_call_graph(const struct call_graph_options *options,
					  struct call_graph *call_graph)
{
	*call_graph =
		(struct call_graph){ .mode = options->by_frame_pointers ? CALL_GRAPH_FP : CALL_GRAPH_NONE };
	return options->mode ? call_graph_parse(options->mode, call_graph) : NULL;
}

struct error *recording_start(struct session *session, struct recorder *recorder,
			      struct record_request request, enum sampler_choice choice)
{
	request.buildid_dir = session->request.files.search.buildid_dir;

	struct error *error = recorder_open(recorder, &request, choice, &session->warnings);
	if (!error)
		recording_tell(session, "recording %s", buffer_string(&recorder->description));
	return error;
}

void recording_keep_builds(struct session *session, const char *path)
{
	char *cache = binary_cache_folder(&session->request.files.search);

	build_cache_fill(cache, path, &session->warnings);
	free(cache);
}

struct error *recording_keep_runs(struct session *session, struct runs_folder *folder)
{
	for (unsigned run = 0; run < folder->count; run++) {
		char *path = runs_folder_path(folder, run);

		recording_keep_builds(session, path);
		free(path);
	}
	return runs_folder_keep(folder);
}

struct error *recording_add_run(struct recorder *recorder, const char *const *command,
				const struct runs_folder *folder, struct record_outcome *outcome)
{
	char *path = runs_folder_path(folder, folder->count);
	struct error *error = recorder_run(recorder, command, path, outcome);

	free(path);
	if (!signals_received(&recorder->signals))
		return error;
	error_destroy(error);
	return NULL;
}

struct error *recording_check_runs(const char *option, unsigned runs, unsigned least)
{
	if (runs >= least && runs <= MOST_RUNS)
		return NULL;
	return error_usage("%s %u: write a number from %u to %d", option, runs, least, MOST_RUNS);
}
