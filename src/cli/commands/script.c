#include "render/script/script.h"
#include "analysis/stacks/unwinder.h"
#include "cli/commands/commands.h"
#include "cli/options/shared.h"
#include "render/text/views.h"

struct script_settings {
	struct script_options options;
	struct words_given fields;
	bool shows_header, shows_only_header;
};

#define AT(member) offsetof(struct script_settings, member)

static const struct option script_options[] = {
	{ 'F', "fields", OPTION_LIST, AT(fields), "LIST",
	  "what to print, or with + and - what to add and remove;\n"
	  "hw:, sw:, trace:, raw: or break: first picks a kind of event" },
	{ 'G', "hide-call-graph", OPTION_FLAG, AT(options.hides_chains), NULL,
	  "one line a sample, without its callers" },
	MAX_STACK_OPTION(AT(options.max_stack)),
	INLINE_OPTION(AT(options.inlining)),
	{ 0, "max-blocks", OPTION_COUNT, AT(options.max_blocks), "N",
	  "only the newest N runs of instructions between branches" },
	{ 0, "ns", OPTION_FLAG, AT(options.shows_nanoseconds), NULL, "times to the nanosecond" },
	{ 0, "reltime", OPTION_FLAG, AT(options.times_from_first), NULL, "times since the first line" },
	{ 0, "deltatime", OPTION_FLAG, AT(options.times_from_last), NULL, "times since the line before" },
	FULL_PATHS_OPTION(AT(options.shows_full_paths)),
	{ 0, "show-mmap-events", OPTION_FLAG, AT(options.shows_mmaps), NULL, "also print what was mapped" },
	{ 0, "show-task-events", OPTION_FLAG, AT(options.shows_tasks), NULL,
	  "also print forks, exits and changes of name" },
	{ 0, "show-lost-events", OPTION_FLAG, AT(options.shows_losses), NULL,
	  "also print where records were lost" },
	HEADER_OPTION(AT(shows_header)),
	HEADER_ONLY_OPTION(AT(shows_only_header)),
	{ 0 },
};

/* In `perf script`, -d is not short for this. */
static const struct option own_filter_options[] = { DSOS_OPTION(0), { 0 } };

static struct error *print_samples(struct session *session, const struct script_options *options)
{
	struct sample_source *source = &session->input.file.source;
	struct code_store *code = &session->input.code;
	struct unwinder *unwinder = unwinder_create(code, options->max_stack);
	struct script *script;
	struct error *error = script_create(
		&script, &session->output,
		(struct script_input){ &source->info, &source->machine, &source->filter, code, unwinder },
		options);

	if (!error) {
		struct sample_consumer printing = script_consumer(script);

		error = source_read(source, (struct consumers){ &printing, 1 }, "printing samples");
		session->code_need = script_finish(script) ? NEEDS_ALL_CODE : NEEDS_NAMES;
	}
	unwinder_finish(unwinder, source->info.name);
	return error;
}

static struct error *run(struct session *session, struct script_settings *settings)
{
	const struct recording_info *recording = input_info(&session->input);
	struct error *error;

	if (settings->options.times_from_first && settings->options.times_from_last)
		return error_usage("--reltime and --deltatime count from different lines. Give one of them");
	vec_for_each (text, &settings->fields)
		if ((error = field_choice_parse(&settings->options.fields, *text)))
			return error;
	if ((error = session_open(session)) ||
	    (error = file_source_require_one(&session->input.file, "hotlens script")) ||
	    (error = field_choice_check(&settings->options.fields, recording)))
		return error;
	if (settings->shows_header || settings->shows_only_header)
		render_about(&session->output.text, recording);
	if (settings->shows_only_header)
		return NULL;
	settings->options.counters_as_numbers = session->request.is_verbose;
	settings->options.sources.symfs = session->request.files.search.symfs;
	return print_samples(session, &settings->options);
}

struct error *script_command(struct session *session, char **words)
{
	struct script_settings settings = { .options.max_stack = DEFAULT_MAX_STACK };
	const struct option_group groups[] = {
		{ "What to print", script_options, &settings },
		{ "What to print", stitch_options, &session->request.files },
		INPUT_GROUPS(session),
		{ "Hardware traces", itrace_options, &session->request.files },
		FILTER_GROUP(own_filter_options, session),
		FILTER_GROUP(filter_options, session),
		FILTER_GROUP(switch_options, session),
		LAST_GROUPS(session),
	};
	const struct command_line line = {
		.name = "script",
		.arguments = "[OPTIONS]",
		.summary = "Prints the samples in time order, in the line format of `perf script`.",
		.examples = "  hotlens script | stackcollapse-perf.pl\n"
			    "  hotlens script -G -F +srcline --time 10%/2\n"
			    "  hotlens script -F ip,brstackdisasm --max-blocks 8\n",
		.groups = groups,
		.names = { "Fields", script_fields_list },
	};
	struct error *error;

	if (session_parse(session, &line, words, NULL, &error))
		error = run(session, &settings);
	vec_deinit(&settings.fields);
	vec_deinit(&settings.options.fields.changes);
	return error;
}
