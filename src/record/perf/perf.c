#include "record/perf/perf.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/io/child.h"
#include "base/io/file.h"
#include "base/text.h"
#include "perfdata/recording.h"
#include "perfdata/records/wait.h"
#include "record/destination.h"
#include "record/perf/attach.h"
#include "record/perf/program.h"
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
	memcpy(trial.streams, (int[]){ CHILD_NULL, fd, CHILD_NULL }, sizeof trial.streams);
	struct error *error =
		perf_start(&trial, method, (const char *[]){ "-o", "-", "--", NULL }, child_start, &perf);
	int code = error ? 0 : child_wait(perf);

	if (code == CHILD_CANNOT_RUN)
		error = error_create("cannot run perf: the `perf` on PATH finds no program to start");
	*works = !error && code == 0 && is_as_asked(fd, request, method);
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
	const struct wait_extras best = wait_extras_best(request->call_graph.mode == CALL_GRAPH_DWARF);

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
	extras.wakers = best.wakers;
	/* A perf that does not compress starts the command, which must stay in the user's namespace. */
	if (extras.wakers == WAKERS_TRACED || (extras.wakers && extras.compresses))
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

/* Puts the samples of a trace in its place. If perf cannot make them, the trace is kept. */
static void turn_into_samples(struct atomic_file *trace, const char *output)
{
	struct atomic_file samples;
	struct perf_program program;
	struct error *error = perf_program_find(&program);
	pid_t perf;

	if (error || (error = atomic_file_open(&samples, output))) {
		error_destroy(error);
		return;
	}
	error = child_start((const char *[]){ program.path, "inject", "--itrace=M", "--strip", "-i",
					      trace->temporary, "-o", samples.temporary, NULL },
			    (int[]){ CHILD_NULL, CHILD_NULL, CHILD_INHERIT }, &perf);
	if (!error)
		error = child_wait(perf) ? error_create("perf inject failed")
					 : perf_check_written(&samples, 0);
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
	struct error *error = perf_start(
		request, method, (const char *[]){ "-o", file->temporary, "--", NULL }, child_start, &perf);

	if (error)
		return error;
	outcome->exit_code = perf_wait(perf, file->descriptor, request->signals);
	return perf_check_written(file, outcome->exit_code);
}

struct error *perf_record(const struct record_request *request, const struct perf_method *method,
			  struct record_outcome *outcome)
{
	struct atomic_file file;
	struct error *error = atomic_file_open(&file, request->output);

	if (error)
		return error;
	bool attaches = request->measures_usage || method->extras.compresses;

	error = (attaches ? perf_record_attached : record_as_child)(request, method, &file, outcome);
	if (!error && method->events.is_trace)
		turn_into_samples(&file, request->output);
	return destination_close(request, &file, error);
}
