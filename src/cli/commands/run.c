#include <stdio.h>

#include "cli/commands/commands.h"
#include "cli/options/shared.h"
#include "cli/run_summary.h"
#include "record/build_cache.h"
#include "record/deep/counters.h"
#include "record/destination.h"
#include "record/perf/perf.h"
#include "record/ptrace/sampler.h"
#include "render/escape.h"

struct run_settings {
	struct record_request request;
	enum { SAMPLER_AUTO, SAMPLER_PERF, SAMPLER_PTRACE } sampler;
	bool only_records, is_text;
};

#define AT(member) offsetof(struct run_settings, member)

static const struct option options[] = {
	OUTPUT_OPTION(AT(request.output), " (perf.data)"),
	{ 'F', "freq", OPTION_COUNT, AT(request.frequency), "HZ",
	  "samples a second (perf 4000, ptrace 1000)" },
	{ 'g', "call-chains", OPTION_FLAG, AT(request.wants_call_chains), NULL,
	  "record callers too, by frame pointers" },
	{ 0, "deep", OPTION_FLAG, AT(request.is_deep), NULL,
	  "record whole stacks, and bursts of branches and data addresses" },
	{ 0, "memory", OPTION_FLAG, AT(request.wants_memory), NULL,
	  "record what `hotlens layout` needs to find false sharing" },
	{ 0, "sampler", OPTION_WORD, AT(sampler), "auto|perf|ptrace", "auto is perf where it can record" },
	{ 0, "record-only", OPTION_FLAG, AT(only_records), NULL, "do not open the recording" },
	STDIO_OPTION(AT(is_text)),
	{ 0 },
};

static void announce(const struct session *session, const char *what, const char *sampler,
		     const struct error *why)
{
	struct buffer line = { 0 };

	buffer_printf(&line, "hotlens: recording %s, through %s", what, sampler);
	if (why) {
		buffer_text(&line, "; ");
		escape_text(&line, why->message);
	}
	if (!session->is_quiet)
		fprintf(stderr, "%s.\n", buffer_string(&line));
	buffer_deinit(&line);
}

/* To be freed. */
static char *sampled_by_ptrace(const struct record_request *request)
{
	if (!request->is_deep)
		return xstrdup(request->wants_memory ? "CPU time and registers" : "CPU time");
	return xasprintf("CPU time, %s%sstacks and bursts", request->wants_memory ? "registers, " : "",
			 miss_counters_are_available() ? "cache and branch misses, " : "");
}

static struct error *record(struct session *session, const struct run_settings *settings)
{
	struct record_request request = settings->request;
	struct perf_method way;
	struct error *refusal = NULL;

	request.buildid_dir = session->request.files.search.buildid_dir;
	if (settings->sampler != SAMPLER_PTRACE && !request.is_deep) {
		request.omits_kernel_chains = request.wants_call_chains && perf_refuses_kernel_chains();
		if (!(refusal = perf_choose(&request, &way))) {
			announce(session, way.description, "perf", NULL);
			return perf_record(&request, &way, &session->exit_code);
		}
		if (settings->sampler == SAMPLER_PERF)
			return refusal;
	}
	char *what = sampled_by_ptrace(&request);
	announce(session, what, "ptrace", refusal);
	free(what);
	error_destroy(refusal);
	return sampler_record(&request, &session->warnings, &session->exit_code);
}

static struct error *check(const struct run_settings *settings)
{
	if (!settings->request.command[0])
		return error_usage("name a command to record: hotlens run -- ./program");
	if (settings->request.is_deep && settings->sampler == SAMPLER_PERF)
		return error_usage("--deep cannot record through perf: bursts are taken of threads that "
				   "ptrace has stopped. Leave out --sampler perf");

	struct error *error = record_request_check(&settings->request);
	return error ? error : destination_check(&settings->request);
}

static struct error *record_and_open(struct session *session, const struct run_settings *settings)
{
	const char *path = settings->request.output;
	struct error *error;

	if ((error = check(settings)) || (error = record(session, settings)))
		return error;
	char *cache = binary_cache_folder(&session->request.files.search);
	build_cache_fill(cache, path, &session->warnings);
	free(cache);
	if (session->exit_code)
		warnings_add(&session->warnings, "%s ended with code %d", settings->request.command[0],
			     session->exit_code);
	if (settings->only_records)
		return NULL;
	error = report_command(session,
			       (char *[]){ "-i", (char *)path, settings->is_text ? "--stdio" : NULL, NULL });
	if (!error && !session->is_quiet)
		run_summary_show(session, settings->request.is_deep);
	return error;
}

struct error *run_command(struct session *session, char **words)
{
	struct run_settings settings = { .request.output = "perf.data" };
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
