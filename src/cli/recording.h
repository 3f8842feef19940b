/* What `run` and `compare` share: starting a recorder, telling how it goes, and keeping the builds. */
#pragma once

#include "cli/session.h"
#include "record/recorder.h"
#include "record/repeated_input.h"
#include "record/runs_folder.h"

#define SAMPLER_OPTION(offset) \
	{ \
		0, "sampler", OPTION_WORD, offset, "auto|perf|ptrace", "auto is perf where it can record" \
	}
#define FREQUENCY_OPTION(letter, offset) \
	{ \
		letter, "freq", OPTION_COUNT, offset, "HZ", \
			"samples a second (perf 4000; ptrace and dwarf 1000)" \
	}

/* As typed. */
struct call_graph_options {
	bool by_frame_pointers;
	const char *mode;
};

/* clang-format off */
#define CALL_GRAPH_OPTIONS(offset) \
	{ 'g', "call-chains", OPTION_FLAG, (offset) + offsetof(struct call_graph_options, by_frame_pointers), \
	  NULL, "record callers too, by frame pointers" }, \
	{ 0, "call-graph", OPTION_TEXT, (offset) + offsetof(struct call_graph_options, mode), "HOW", \
	  "record callers by fp, or by dwarf[,SIZE], which needs no frame pointers" }
/* clang-format on */

/* As in perf, --call-graph decides the mode wherever -g stands. */
MUST_USE struct error *recording_choose_call_graph(const struct call_graph_options *options,
						   struct call_graph *call_graph);

/* As recorder_open(), and says what will be recorded. */
MUST_USE struct error *recording_start(struct session *session, struct recorder *recorder,
				       struct record_request request, enum sampler_choice choice);

/* A line on standard error, unless the session is quiet. */
PRINTF_LIKE(2, 3) void recording_tell(const struct session *session, const char *format, ...);

/* Copies the binaries of a recording to the build-id cache. */
void recording_keep_builds(struct session *session, const char *path);

/* Does that for each gathered run, and then runs_folder_keep(). */
MUST_USE struct error *recording_keep_runs(struct session *session, struct runs_folder *folder);

/* Records the folder's next run, which the caller counts or drops. It is no error that a signal ends it. */
MUST_USE struct error *recording_add_run(struct recorder *recorder, const char *const *command,
					 const struct runs_folder *folder, struct record_outcome *outcome);

/* An error unless an option's number of runs is from `least` to MOST_RUNS. */
MUST_USE struct error *recording_check_runs(const char *option, unsigned runs, unsigned least);

#define RUNS_NOT_GIVEN UINT_MAX
