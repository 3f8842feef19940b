#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/options/shared.h"
#include "cli/output_file.h"
#include "perfdata/header/pmu.h"
#include "render/export/formats.h"

struct export_settings {
	const char *format, *output, *event;
	enum skid_mode skid;
	enum choice inlining;
	unsigned max_stack;
	bool without_types, counts_samples;
};

enum format_trait {
	HOLDS_TYPES = 1 << 0,
	HOLDS_CALLERS = 1 << 1,
	HOLDS_COMMS = 1 << 2,
	HOLDS_LINES = 1 << 3,
	HOLDS_INLINES = 1 << 4,
	HOLDS_ONE_NUMBER = 1 << 5,
	IS_BINARY = 1 << 6,
};

static const struct format {
	const char *name;
	void (*write)(struct buffer *out, const struct export_view *export);
	unsigned traits;
} formats[] = {
	{ "pprof", export_pprof,
	  HOLDS_TYPES | HOLDS_CALLERS | HOLDS_COMMS | HOLDS_LINES | HOLDS_INLINES | IS_BINARY },
	{ "folded", export_folded, HOLDS_CALLERS | HOLDS_COMMS | HOLDS_INLINES | HOLDS_ONE_NUMBER },
	{ "callgrind", export_callgrind, HOLDS_CALLERS | HOLDS_LINES },
	{ "csv", export_csv, HOLDS_TYPES | HOLDS_LINES | HOLDS_INLINES },
	{ "jsonl", export_json_lines, HOLDS_TYPES | HOLDS_LINES | HOLDS_INLINES },
};

#define AT(member) offsetof(struct export_settings, member)

static const struct option options[] = {
	{ 0, "format", OPTION_TEXT, AT(format), "FORMAT", "pprof, folded, callgrind, csv or jsonl" },
	OUTPUT_OPTION(AT(output), " (standard output)"),
	{ 'e', "event", OPTION_TEXT, AT(event), "NAME", "only this event (all; for folded, the first)" },
	SAMPLES_OPTION(AT(counts_samples), " in place of periods, for folded"),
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

static struct error *make_file(void *context, struct buffer *out)
{
	const struct export_job *job = context;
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
	};
	struct profile_spec spec = { 0 };
	struct export_view export;

	if (settings->event && pmu_is_hybrid_part(input_info(input)->header, settings->event))
		pmu_part_hybrid_events(&input->file.first.header);
	export_ask(&spec, input_info(input)->header, wanted);
	struct error *error = input_count(input, &spec);
	spec_deinit(&spec);
	if (error)
		return error;
	export_build(&export, &input->code, &input->profile, wanted);
	if (settings->event || format->traits & HOLDS_ONE_NUMBER)
		error = export_keep_event(&export, settings->event);
	if (!error)
		format->write(out, &export);
	export_deinit(&export);
	return error;
}

static struct error *export_as_asked(struct session *session, const struct export_settings *settings)
{
	const struct format *format = format_named(settings->format);
	bool has_file = settings->output && !text_equal(settings->output, "-");
	struct error *error;

	if (!format)
		return error_usage("give --format with pprof, folded, callgrind, csv or jsonl");
	if (settings->counts_samples && !(format->traits & HOLDS_ONE_NUMBER))
		return error_usage("%s holds both samples and periods. Leave out -n", format->name);
	if (format->traits & IS_BINARY && !has_file && session->output.is_terminal)
		return error_usage("%s is not text. Name a file with -o", format->name);
	if ((error = session_open(session)))
		return error;
	struct export_job job = { &session->input, settings, format };
	return has_file ? output_file_write(settings->output, job.input, make_file, &job)
			: make_file(&job, &session->output.text);
}

struct error *export_command(struct session *session, char **words)
{
	struct export_settings settings = { 0 };
	const struct option_group groups[] = { { "The export", options, &settings },
					       SESSION_GROUPS(session) };
	const struct command_line line = {
		"export",
		"--format FORMAT [OPTIONS]",
		"Writes the profile for pprof, a flame graph, KCachegrind or a database.",
		"  hotlens export --format pprof -o profile.pb.gz\n"
		"  hotlens export --format folded | flamegraph.pl >flame.svg\n"
		"  hotlens export --format csv -i recordings/ -o fleet.csv\n",
		.groups = groups,
	};
	struct error *error;

	return session_parse(session, &line, words, NULL, &error) ? export_as_asked(session, &settings)
								  : error;
}
