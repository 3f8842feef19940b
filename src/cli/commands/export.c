#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/output_file.h"
#include "perfdata/header/pmu.h"
#include "render/export/formats.h"
#include "view/report/plan.h"

struct settings {
	const char *format, *output, *event, *skid;
	unsigned max_stack;
	bool without_types, without_inlines, counts_samples;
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

#define AT(member) offsetof(struct settings, member)

static const struct option options[] = {
	{ 0, "format", OPTION_TEXT, AT(format), "FORMAT", "pprof, folded, callgrind, csv or jsonl" },
	{ 'o', "output", OPTION_TEXT, AT(output), "FILE", "the file to write (standard output)" },
	{ 'e', "event", OPTION_TEXT, AT(event), "NAME", "only this event (all; for folded, the first)" },
	{ 'n', "show-nr-samples", OPTION_FLAG, AT(counts_samples), NULL,
	  "for folded: numbers of samples in place of periods" },
	{ 0, "types", OPTION_CLEAR, AT(without_types), NULL, "find each sample's type and field (yes)" },
	{ 0, "inline", OPTION_CLEAR, AT(without_inlines), NULL, "with inlined frames (yes)" },
	{ 0, "max-stack", OPTION_COUNT, AT(max_stack), "N", "follow no more frames than this" },
	{ 0, "skid", OPTION_TEXT, AT(skid), "WHEN",
	  "charge the instruction before the sampled one: on, off,\n"
	  "or auto, which is for types and fields alone" },
	{ 0 },
};

static const struct format *format_named(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(formats); i++)
		if (text_equal(formats[i].name, name))
			return &formats[i];
	return NULL;
}

static struct error *make_file(struct session *session, const struct settings *settings,
			       const struct format *format, struct buffer *out)
{
	struct export_options wanted = {
		.max_stack = settings->max_stack,
		.with_types = format->traits & HOLDS_TYPES && !settings->without_types,
		.with_callers = format->traits & HOLDS_CALLERS,
		.with_comms = format->traits & HOLDS_COMMS,
		.with_lines = format->traits & HOLDS_LINES,
		.with_inlines = format->traits & HOLDS_INLINES && !settings->without_inlines,
	};
	struct export_view export;
	struct error *error;

	if (settings->event && pmu_is_hybrid_part(study_header(&session->study), settings->event))
		pmu_part_hybrid_events(&session->study.recording.header);
	if ((error = skid_mode_parse(settings->skid, &wanted.skid)) ||
	    (error = export_build(&export, &session->study, wanted)))
		return error;
	if (settings->event || format->traits & HOLDS_ONE_NUMBER)
		error = export_keep_event(&export, settings->event);
	if (!error)
		(settings->counts_samples ? export_folded_samples : format->write)(out, &export);
	export_deinit(&export);
	return error;
}

static struct error *write_file(struct session *session, const struct settings *settings,
				const struct format *format)
{
	struct buffer bytes = { 0 };
	struct atomic_file file;
	struct error *error = output_file_open(&file, settings->output, &session->study);

	if (error)
		return error;
	if (!(error = make_file(session, settings, format, &bytes)))
		error = atomic_file_write(&file, bytes.data, bytes.size);
	buffer_deinit(&bytes);
	return output_file_close(&file, &session->study, error);
}

static struct error *export_as_asked(struct session *session, const struct settings *settings)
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
	return has_file ? write_file(session, settings, format)
			: make_file(session, settings, format, &session->output.text);
}

struct error *export_command(struct session *session, char **words)
{
	struct settings settings = { 0 };
	const struct option_group groups[] = { { "The export", options, &settings },
					       SESSION_GROUPS(session) };
	const struct command_line line = {
		"export",
		"--format FORMAT [OPTIONS]",
		"Writes the profile for pprof, a flame graph, KCachegrind or a database.",
		"  hotlens export --format pprof -o profile.pb.gz\n"
		"  hotlens export --format folded | flamegraph.pl >flame.svg\n"
		"  hotlens export --format csv -i recordings/ -o fleet.csv\n",
		groups,
		false,
	};
	struct error *error;

	return session_parse(session, &line, words, NULL, &error) ? export_as_asked(session, &settings)
								  : error;
}
