#include "record/perf/perf.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/io/child.h"
#include "base/io/file.h"
#include "base/text.h"
#include "perfdata/recording.h"
#include "perfdata/records/wait.h"
#include "record/command.h"
#include "record/destination.h"
#include "record/perf/wait.h"

static const struct perf_method methods[] = {
	{ { "-e", "cycles:P", "-j", "any" },
	  "cycles, as precisely as the processor can, and branch stacks",
	  .needs_hardware = true },
	{ { "-e", "cycles:P" }, "cycles, as precisely as the processor can", .needs_hardware = true },
	{ .options = { "-e", "cpu-clock" }, "cpu-clock (there are no hardware counters)" },
	{ { "-e", "cpu-clock", "--user-regs", "--data", "--sample-cpu" },
	  "cpu-clock and registers (there is no memory sampling)",
	  .is_for_memory = true },
};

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

/* Starts perf. `ending` has the options that say where the recording goes. */
static struct error *start(const struct record_request *request, const struct perf_method *method,
			   const char *const *ending, const int streams[3], pid_t *perf)
{
	bool is_costly = request->call_graph.mode == CALL_GRAPH_DWARF || request->wants_waits;
	unsigned rate = request->frequency ?: is_costly ? FREQUENCY_WITH_STACKS : 0;
	struct wait_options waits = { 0 };

	if (request->wants_waits)
		wait_options_make(&waits, rate, method->extras);
	char *frequency = rate && !request->wants_waits ? xasprintf("--freq=%u", rate) : NULL;
	char *call_graph = call_graph_option(request->call_graph);
	/* Following BPF programs takes a side thread, which perf waits a whole second for. */
	const char *const *parts[] = {
		(const char *[]){ "perf", request->buildid_dir ? "--buildid-dir" : NULL, request->buildid_dir,
				  NULL },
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
	struct error *error = child_start(words.items, streams, perf);
	vec_deinit(&words);
	free(frequency);
	free(call_graph);
	return error;
}

static void ignore_record(UNUSED void *context, UNUSED struct record record, UNUSED uint64_t stamp)
{
}

static bool has_wait_samples(struct recording *recording)
{
	bool has_any = false;

	for (struct chunk chunk; !has_any && recording_read(recording, &chunk, ignore_record, NULL);) {
		chunk_for_each (record, &chunk, recording->header.swap) {
			const struct event *event = record.type == RECORD_SAMPLE
							    ? header_event_of(&recording->header, record)
							    : NULL;

			has_any |= event && text_equal(event->name, PERF_WAITS_NAME);
		}
		chunk_release(&chunk);
	}
	return has_any;
}

/*
 * Whether perf did as it was asked. Without hardware counters it silently takes cpu-clock, and without
 * privilege it counts only the context switches in user mode, of which there are none.
 */
static bool is_as_asked(int fd, const struct record_request *request, const struct perf_method *method)
{
	struct recording recording;

	lseek(fd, 0, SEEK_SET);
	struct error *error = recording_open_pipe(&recording, fd, "perf");
	bool is_good =
		!error &&
		(!method->needs_hardware || recording.header.events.items[0]->type != EVENT_SOFTWARE) &&
		(!request->wants_waits || has_wait_samples(&recording));
	error_destroy(error);
	recording_close(&recording);
	return is_good;
}

static struct error *try_method(const struct record_request *request, const struct perf_method *method,
				bool *works)
{
	struct record_request trial = *request;
	int fd = memfd_create("trial", MFD_CLOEXEC);
	pid_t perf;

	if (fd < 0)
		return error_errno("cannot try perf");
	trial.command = request->wants_waits ? (const char *[]){ "sleep", "0.005", NULL }
					     : (const char *[]){ "true", NULL };
	struct error *error = start(&trial, method, (const char *[]){ "-o", "-", "--", NULL },
				    (int[]){ CHILD_NULL, fd, CHILD_NULL }, &perf);
	*works = !error && child_wait(perf) == 0 && is_as_asked(fd, request, method);
	close(fd);
	return error;
}

bool perf_refuses_kernel_chains(void)
{
	bool works = false;

	error_destroy(try_method(&(struct record_request){ .call_graph.mode = CALL_GRAPH_FP },
				 &(struct perf_method){ .options = { "-e", "cpu-clock" } }, &works));
	return !works;
}

/* perf's own message runs to a page, and names the setting even where that is not the cause. */
static struct error *explain_refusal(const struct record_request *request)
{
	const int highest_level = request->wants_waits ? 1 : 2;
	struct buffer text = { 0 };
	struct error *unread = file_read("/proc/sys/kernel/perf_event_paranoid", &text);
	long level = strtol(buffer_string(&text), NULL, 10);
	struct error *error = error_create("perf cannot record %shere", request->wants_waits ? "waits " : "");

	buffer_deinit(&text);
	if (unread) {
		error_destroy(unread);
		return error_append(error, ": the kernel has no perf events");
	}
	if (level > highest_level)
		return error_append(error,
				    ": kernel.perf_event_paranoid is %ld, and `sudo sysctl "
				    "kernel.perf_event_paranoid=%d` would let it",
				    level, highest_level);
	return error_append(
		error, ", though kernel.perf_event_paranoid allows it. A container must allow "
		       "perf_event_open too (docker run --cap-add PERFMON); `perf record true` says more");
}

static struct error *try_memory_events(const struct record_request *request, struct perf_method *method,
				       bool *works)
{
	struct memory_events choices[MEMORY_CHOICES];
	size_t count = memory_events_find(choices);
	struct error *error = NULL;

	for (size_t i = 0; i < count && !error && !*works; i++) {
		*method = (struct perf_method){ { "--data", "--weight", "--sample-cpu" },
						"loads and stores with their addresses",
						.is_for_memory = true,
						.needs_hardware = true,
						.events = choices[i] };
		/* A trace has no callers. */
		if (!choices[i].is_trace || !request->call_graph.mode)
			error = try_method(request, method, works);
	}
	return error;
}

static struct error *choose_for_time(const struct record_request *request, struct perf_method *method,
				     bool *works)
{
	struct error *error = request->wants_memory ? try_memory_events(request, method, works) : NULL;

	for (size_t i = 0; i < ARRAY_SIZE(methods) && !error && !*works; i++) {
		*method = methods[i];
		if (method->is_for_memory == request->wants_memory)
			error = try_method(request, method, works);
	}
	return error;
}

/* The method takes these extras if it works with them. */
static bool adopt_extras(const struct record_request *request, struct perf_method *method,
			 struct wait_extras extras)
{
	struct perf_method richer = *method;
	bool works = false;

	richer.extras = extras;
	error_destroy(try_method(request, &richer, &works));
	if (works)
		*method = richer;
	return works;
}

/* Usually all extras work, or no waits can be recorded at all. Otherwise they are added one by one. */
static struct error *choose_for_waits(const struct record_request *request, struct perf_method *method,
				      bool *works)
{
	const struct wait_extras best = wait_extras_best();

	*method = (struct perf_method){ .description = "cpu-clock and waits" };
	if ((*works = adopt_extras(request, method, best)))
		return NULL;
	struct error *error = try_method(request, method, works);
	if (error || !*works)
		return error;
	adopt_extras(request, method, (struct wait_extras){ .compresses = true });

	struct wait_extras extras = method->extras;
	for (extras.ring_megabytes = best.ring_megabytes;
	     extras.ring_megabytes && !adopt_extras(request, method, extras);)
		extras.ring_megabytes /= 2;
	extras.has_wakers = best.has_wakers;
	if (extras.has_wakers)
		adopt_extras(request, method, extras);
	return NULL;
}

struct error *perf_choose(const struct record_request *request, struct perf_method *method)
{
	bool works = false;
	struct error *error =
		(request->wants_waits ? choose_for_waits : choose_for_time)(request, method, &works);

	return error || works ? error : explain_refusal(request);
}

/*
 * perf's exit code is the command's, so only the file tells whether perf itself failed: the sizes and the
 * features are the last that it writes.
 */
static struct error *check_written(const struct atomic_file *file, int exit_code)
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

/* Puts the samples of a trace in its place. If perf cannot make them, the trace is kept. */
static void turn_into_samples(struct atomic_file *trace, const char *output)
{
	struct atomic_file samples;
	struct error *error = atomic_file_open(&samples, output);
	pid_t perf;

	if (error) {
		error_destroy(error);
		return;
	}
	error = child_start((const char *[]){ "perf", "inject", "--itrace=M", "--strip", "-i",
					      trace->temporary, "-o", samples.temporary, NULL },
			    (int[]){ CHILD_NULL, CHILD_NULL, CHILD_INHERIT }, &perf);
	if (!error)
		error = child_wait(perf) ? error_create("perf inject failed") : check_written(&samples, 0);
	if (error) {
		error_destroy(atomic_file_close(&samples, error));
		return;
	}
	error_destroy(atomic_file_close(trace, error_create("it is replaced")));
	*trace = samples;
}

/* perf starts the command. */
static struct error *record_as_child(const struct record_request *request, const struct perf_method *method,
				     const struct atomic_file *file, struct record_outcome *outcome)
{
	pid_t perf;
	struct error *error = start(request, method, (const char *[]){ "-o", file->temporary, "--", NULL },
				    request->streams, &perf);

	if (error)
		return error;
	outcome->exit_code = perf_wait(perf, file->descriptor, request->signals);
	return check_written(file, outcome->exit_code);
}

/*
 * Only its parent learns what a command used, so here that is hotlens, and perf attaches to it. perf records
 * for as long as a `cat` of its own runs, whose echo says that it has begun.
 */
static struct error *attach(const struct record_request *request, const struct perf_method *method,
			    const struct atomic_file *file, struct waiting_command *command,
			    struct record_outcome *outcome)
{
	struct record_request of_cat = *request;
	char echo;
	int ends[2];
	pid_t perf;

	of_cat.command = (const char *[]){ "cat", NULL };
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_errno("cannot run perf");

	char *pid = xasprintf("--pid=%d", (int)command->pid);
	struct error *error =
		start(&of_cat, method, (const char *[]){ pid, "-o", file->temporary, "--", NULL },
		      (int[]){ ends[1], ends[1], CHILD_INHERIT }, &perf);
	free(pid);
	close(ends[1]);
	bool has_run = !error && write(ends[0], "", 1) == 1 && read(ends[0], &echo, 1) == 1 &&
		       command_release(command);
	if (has_run)
		command_await(command, request, outcome);
	close(ends[0]);
	if (error)
		return error;
	int code = child_wait(perf);
	return has_run ? check_written(file, code)
		       : error_create("perf record could not attach to %s, and ended with code %d. Try "
				      "--sampler ptrace",
				      request->command[0], code);
}

static struct error *record_attached(const struct record_request *request, const struct perf_method *method,
				     const struct atomic_file *file, struct record_outcome *outcome)
{
	struct waiting_command command;
	struct error *error = command_fork(&command, request);

	return error ? error
		     : command_close(&command, request, attach(request, method, file, &command, outcome));
}

struct error *perf_record(const struct record_request *request, const struct perf_method *method,
			  struct record_outcome *outcome)
{
	struct atomic_file file;
	struct error *error = atomic_file_open(&file, request->output);

	if (error)
		return error;
	error = (request->measures_usage ? record_attached : record_as_child)(request, method, &file,
									      outcome);
	if (!error && method->events.is_trace)
		turn_into_samples(&file, request->output);
	return destination_close(request, &file, error);
}
