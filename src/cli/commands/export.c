#include "cli/commands/export.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/options/shared.h"
#include "cli/output_file.h"
#include "perfdata/header/pmu.h"
#include "render/export/formats.h"
#include "render/feedback/formats.h"

enum format_trait {
	HOLDS_TYPES = 1 << 0,
	HOLDS_CALLERS = 1 << 1,
	HOLDS_COMMS = 1 << 2,
	HOLDS_LINES = 1 << 3,
	HOLDS_INLINES = 1 << 4,
	HOLDS_ONE_NUMBER = 1 << 5,
	IS_BINARY = 1 << 6,
};

#define FORMAT_NAMES \
	"pprof, folded, d3, callgrind, firefox, perfetto, csv, jsonl, llvm-sample, gcc-afdo, bolt or " \
	"symbol-order"

static struct error *write_by_lines(struct buffer *out, const struct executions *executions,
				    enum compiler reader)
{
	struct source_view view;
	struct error *error = source_view_build(&view, executions, reader);

	if (!error)
		(reader == COMPILER_GCC ? feedback_gcc_afdo : feedback_llvm_sample)(out, &view);
	source_view_deinit(&view);
	return error;
}

static struct error *write_llvm_sample(struct buffer *out, const struct executions *executions)
{
	return write_by_lines(out, executions, COMPILER_LLVM);
}

static struct error *write_gcc_afdo(struct buffer *out, const struct executions *executions)
{
	return write_by_lines(out, executions, COMPILER_GCC);
}

static struct error *write_bolt(struct buffer *out, const struct executions *executions)
{
	struct branch_view view;
	struct error *error = branch_view_build(&view, executions);

	if (!error)
		feedback_bolt(out, &view);
	branch_view_deinit(&view);
	return error;
}

static struct error *write_symbol_order(struct buffer *out, const struct executions *executions)
{
	struct order_view view;
	struct error *error = order_view_build(&view, executions);

	if (!error)
		feedback_symbol_order(out, &view);
	order_view_deinit(&view);
	return error;
}

/* Each is written from the samples, from the threads' tracks of them, or from one binary's executions. */
static const struct format {
	const char *name;
	unsigned traits;
	void (*write_samples)(struct buffer *out, const struct export_view *export);
	void (*write_tracks)(struct buffer *out, const struct export_tracks *tracks);
	struct error *(*write_executions)(struct buffer *out, const struct executions *executions);
} formats[] = {
	{ "pprof", HOLDS_TYPES | HOLDS_CALLERS | HOLDS_COMMS | HOLDS_LINES | HOLDS_INLINES | IS_BINARY,
	  .write_samples = export_pprof },
	{ "folded", HOLDS_CALLERS | HOLDS_COMMS | HOLDS_INLINES | HOLDS_ONE_NUMBER,
	  .write_samples = export_folded },
	{ "d3", HOLDS_CALLERS | HOLDS_COMMS | HOLDS_INLINES | HOLDS_ONE_NUMBER, .write_samples = export_d3 },
	{ "callgrind", HOLDS_CALLERS | HOLDS_LINES, .write_samples = export_callgrind },
	{ "firefox", HOLDS_CALLERS | HOLDS_LINES | HOLDS_INLINES, .write_tracks = export_firefox },
	{ "perfetto", HOLDS_CALLERS | HOLDS_LINES | HOLDS_INLINES | IS_BINARY,
	  .write_tracks = export_perfetto },
	{ "csv", HOLDS_TYPES | HOLDS_LINES | HOLDS_INLINES, .write_samples = export_csv },
	{ "jsonl", HOLDS_TYPES | HOLDS_LINES | HOLDS_INLINES, .write_samples = export_json_lines },
	{ "llvm-sample", .write_executions = write_llvm_sample },
	{ "gcc-afdo", IS_BINARY, .write_executions = write_gcc_afdo },
	{ "bolt", .write_executions = write_bolt },
	{ "symbol-order", .write_executions = write_symbol_order },
};

#define AT(member) offsetof(struct export_settings, member)

static const struct option options[] = {
	{ 0, "format", OPTION_TEXT, AT(format), "FORMAT",
	  "pprof, folded, d3, callgrind, firefox, perfetto, csv or jsonl;\nfor one binary (-d), llvm-sample, "
	  "gcc-afdo, bolt or\n"
	  "symbol-order" },
	OUTPUT_OPTION(AT(output), " (standard output)"),
	{ 'e', "event", OPTION_TEXT, AT(event), "NAME",
	  "only this event (all, or the one that a format holds best)" },
	SAMPLES_OPTION(AT(counts_samples), " in place of periods, for folded and d3"),
	{ 0, "types", OPTION_CLEAR, AT(without_types), NULL, "find each sample's type and field (yes)" },
	INLINE_OPTION(AT(inlining)),
	MAX_STACK_OPTION(AT(max_stack)),
	SKID_OPTION(AT(skid)),
	{ 0 },
};

static const struct format *format_named(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(formats); i++)
		if (text_equal(formats[i].name, name))
			return &formats[i];
	return NULL;
}

struct export_job {
	struct input *input;
	const struct export_settings *settings;
	const struct format *format;
};

static void write_tracks(const struct export_job *job, struct buffer *out, const struct export_view *export)
{
	struct export_tracks tracks;

	export_tracks_build(&tracks, export);
	tracks.user_colour = job->settings->user_colour;
	tracks.kernel_colour = job->settings->kernel_colour;
	job->format->write_tracks(out, &tracks);
	export_tracks_deinit(&tracks);
}

static struct error *export_samples(const struct export_job *job, struct buffer *out)
{
	const struct export_settings *settings = job->settings;
	const struct format *format = job->format;
	struct input *input = job->input;
	struct export_options wanted = {
		.skid = settings->skid,
		.max_stack = settings->max_stack,
		.with_types = format->traits & HOLDS_TYPES && !settings->without_types,
		.with_callers = format->traits & HOLDS_CALLERS,
		.with_comms = format->traits & HOLDS_COMMS,
		.with_lines = format->traits & HOLDS_LINES,
		.with_inlines = format->traits & HOLDS_INLINES && choice_or(settings->inlining, true),
		.counts_samples = settings->counts_samples,
		.with_times = format->write_tracks,
	};
	struct profile_spec spec = { 0 };
	struct export_view export;

	export_ask(&spec, input_info(input)->header, wanted);
	struct error *error = input_count(input, &spec);
	spec_deinit(&spec);
	if (error)
		return error;
	export_build(&export, &input->code, &input->profile, wanted);
	if (settings->event || format->traits & HOLDS_ONE_NUMBER || format->write_tracks)
		error = export_keep_event(&export, settings->event);
	if (!error && format->write_tracks)
		write_tracks(job, out, &export);
	else if (!error)
		format->write_samples(out, &export);
	export_deinit(&export);
	return error;
}

static struct error *export_executions(const struct export_job *job, struct buffer *out)
{
	struct input *input = job->input;
	struct profile_spec spec = { 0 };
	struct executions executions;

	executions_ask(&spec, input_info(input)->header);
	struct error *error = input_count(input, &spec);
	spec_deinit(&spec);
	if (error)
		return error;
	error = executions_count(&executions, &input->code, &input->profile, job->settings->event);
	if (!error)
		error = job->format->write_executions(out, &executions);
	executions_deinit(&executions);
	return error;
}

static struct error *make_file(void *context, struct buffer *out)
{
	const struct export_job *job = context;
	const char *event = job->settings->event;

	if (event && pmu_is_hybrid_part(input_info(job->input)->header, event))
		pmu_part_hybrid_events(&job->input->file.first.header);
	return job->format->write_executions ? export_executions(job, out) : export_samples(job, out);
}

/* One that was given, and is only for the formats that hold samples; or NULL. */
static const char *option_for_samples(const struct export_settings *settings)
{
	const struct {
		bool is_given;
		const char *name;
	} given[] = {
		{ settings->counts_samples, "-n" },
		{ settings->without_types, "--no-types" },
		{ settings->inlining == CHOICE_YES, "--inline" },
		{ settings->inlining == CHOICE_NO, "--no-inline" },
		{ settings->max_stack, "--max-stack" },
		{ settings->skid != SKID_MODE_AUTO, "--skid" },
	};

	array_for_each (option, given, ARRAY_SIZE(given))
		if (option->is_given)
			return option->name;
	return NULL;
}

struct error *export_write(struct session *session, const struct export_settings *settings)
{
	const struct format *format = format_named(settings->format);
	bool has_file = settings->output && !text_equal(settings->output, "-");
	struct error *error;

	if (!format)
		return error_usage("give --format with " FORMAT_NAMES);
	if (format->write_executions && option_for_samples(settings))
		return error_usage("%s holds how often code ran, and no samples. Leave out %s", format->name,
				   option_for_samples(settings));
	if (format->write_executions && session->request.files.wall == CHOICE_YES)
		return error_usage("%s holds how often code ran, and no waiting. Leave out --wall, --state "
				   "and --no-idle",
				   format->name);
	if (format->write_executions)
		session->request.files.wall = CHOICE_NO;
	if (format->write_tracks && settings->skid == SKID_MODE_ON)
		return error_usage("%s holds each sample as it was taken. Leave out --skid", format->name);
	if (settings->counts_samples && !(format->traits & HOLDS_ONE_NUMBER))
		return error_usage("%s holds %s. Leave out -n", format->name,
				   format->write_tracks ? "samples through time"
							: "both samples and periods");
	if (format->traits & IS_BINARY && !has_file && session->output.is_terminal)
		return error_usage("%s is not text. Name a file with -o", format->name);
	if ((error = session_open(session)) ||
	    (format->write_tracks &&
	     (error = file_source_require_one(&session->input.file, "a format with times"))))
		return error;
	struct export_job job = { &session->input, settings, format };
	return has_file ? output_file_write(settings->output, job.input, make_file, &job)
			: make_file(&job, &session->output.text);
}

struct error *export_command(struct session *session, char **words)
{
	struct export_settings settings = { 0 };
	const struct option_group groups[] = { { "The export", options, &settings },
					       WALL_GROUP(session),
					       SESSION_GROUPS(session) };
	const struct command_line line = {
		"export",
		"--format FORMAT [OPTIONS]",
		"Writes the profile for another viewer, a database, a compiler or a linker.",
		"  hotlens export --format pprof -o profile.pb.gz\n"
		"  hotlens export --format folded | flamegraph.pl >flame.svg\n"
		"  hotlens export --format firefox -o profile.json\n"
		"  hotlens export --format csv -i recordings/ -o fleet.csv\n"
		"  hotlens export --format llvm-sample -d app -o app.prof\n",
		.groups = groups,
	};
	struct error *error;

	return session_parse(session, &line, words, NULL, &error) ? export_write(session, &settings) : error;
}
