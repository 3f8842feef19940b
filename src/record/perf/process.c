#include "record/perf/process.h"

#include "perfdata/recording.h"
#include "record/perf/program.h"

/* A sample with a copy of the stack is a hundred times as large, so perf's usual rate would fill a disk. */
enum { FREQUENCY_WITH_STACKS = 1000 };

/* To be freed; NULL if no callers are wanted. A bare -g would leave the mode to perf's configuration. */
static char *call_graph_option(struct call_graph call_graph)
{
	if (call_graph.mode != CALL_GRAPH_DWARF)
		return call_graph.mode ? xstrdup("--call-graph=fp") : NULL;
	return call_graph.stack_size ? xasprintf("--call-graph=dwarf,%u", call_graph.stack_size)
				     : xstrdup("--call-graph=dwarf");
}

struct error *perf_start(const struct record_request *request, const struct perf_method *method,
			 const char *const *ending, typeof(child_start) *start, pid_t *perf)
{
	bool is_costly = request->call_graph.mode == CALL_GRAPH_DWARF || request->wants_waits;
	unsigned rate = request->frequency ?: is_costly ? FREQUENCY_WITH_STACKS : 0;
	struct wait_options waits = { 0 };
	struct perf_program program;
	struct error *error = perf_program_find(&program);

	if (error)
		return error;
	if (request->wants_waits)
		wait_options_make(&waits, rate, method->extras);
	char *frequency = rate && !request->wants_waits ? xasprintf("--freq=%u", rate) : NULL;
	char *call_graph = call_graph_option(request->call_graph);
	/* Following BPF programs takes a side thread, which perf waits a whole second for. */
	const char *const *parts[] = {
		(const char *[]){ method->extras.wakers == WAKERS_TRACED_APART ? "unshare" : NULL, "--mount",
				  NULL },
		(const char *[]){ program.path, request->buildid_dir ? "--buildid-dir" : NULL,
				  request->buildid_dir, NULL },
		(const char *[]){ "record", "--quiet", "--no-bpf-event", frequency, NULL },
		(const char *[]){ call_graph, request->omits_kernel_chains ? "--user-callchains" : NULL,
				  NULL },
		(const char *[]){ *method->events.list ? "-e" : NULL, method->events.list, NULL },
		method->options,
		waits.words,
		ending,
		request->command,
	};
	VEC(const char *) words = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		for (const char *const *word = parts[i]; *word; word++)
			vec_push(&words, *word);
	vec_push(&words, NULL);
	error = start(words.items, request->streams, perf);
	vec_deinit(&words);
	free(frequency);
	free(call_graph);
	return error;
}

/*
 * perf's exit code is the command's, so only the file tells whether perf itself failed: the sizes and the
 * features are the last that it writes.
 */
struct error *perf_check_written(const struct atomic_file *file, int exit_code)
{
	struct recording recording;
	struct error *unread = recording_open(&recording, file->temporary);
	bool is_whole = !unread && !recording.sections.is_unfinished && !recording.sections.lacks_features;

	error_destroy(unread);
	recording_close(&recording);
	if (is_whole)
		return NULL;
	struct error *error = error_create("cannot write %s: ", file->path);
	if (exit_code == CHILD_SIGNALLED + SIGXFSZ)
		return error_append(error,
				    "it reached the limit on a file's size. Raise that with `ulimit -f`, or "
				    "take fewer samples with -F");
	if (exit_code > CHILD_SIGNALLED && exit_code < CHILD_SIGNALLED + NSIG)
		return error_append(error,
				    "perf record was killed by signal %d before it finished. Run again",
				    exit_code - CHILD_SIGNALLED);
	return error_append(error,
			    "perf record ended with code %d before it finished. See whether the disk is full",
			    exit_code);
}
