#include "render/script/script.h"
#include "analysis/stacks/unwinder.h"
#include "cli/commands/commands.h"
#include "render/text/about.h"

struct script_settings {
	struct script_options options;
	struct words_given fields;
	bool shows_header, shows_only_header;
};

#define AT(member) offsetof(struct script_settings, member)

static const struct option script_options[] = {
	{ 'F', "fields", OPTION_LIST, AT(fields), "LIST",
	  "what to print, or with + and - what to add and remove:\n"
	  "comm, pid, tid, cpu, time, period, event, ip, sym, symoff,\n"
	  "dso, dsoff, srcline, srccode, insn, insnlen, disasm, addr,\n"
	  "data_src, weight, ins_lat, retire_lat, brstack, brstacksym,\n"
	  "brstackoff, brstackinsn, brstackinsnlen, brstackdisasm, brcntr;\n"
	  "hw:, sw:, trace:, raw: or break: first picks a kind of event" },
	{ 'G', "hide-call-graph", OPTION_FLAG, AT(options.hides_chains), NULL,
	  "one line a sample, without its callers" },
	{ 0, "max-stack", OPTION_COUNT, AT(options.max_stack), "N",
	  "at most this many frames of a call chain" },
	{ 0, "inline", OPTION_CHOICE, AT(options.inlining), NULL,
	  "inlined functions in call chains (the default)" },
	{ 0, "max-blocks", OPTION_COUNT, AT(options.max_blocks), "N",
	  "only the newest N runs of instructions between branches" },
	{ 0, "ns", OPTION_FLAG, AT(options.shows_nanoseconds), NULL, "times to the nanosecond" },
	{ 0, "reltime", OPTION_FLAG, AT(options.times_from_first), NULL, "times since the first line" },
	{ 0, "deltatime", OPTION_FLAG, AT(options.times_from_last), NULL, "times since the line before" },
	{ 0, "full-source-path", OPTION_FLAG, AT(options.shows_full_paths), NULL,
	  "source files with their folders" },
	{ 0, "show-mmap-events", OPTION_FLAG, AT(options.shows_mmaps), NULL, "also print what was mapped" },
	{ 0, "show-task-events", OPTION_FLAG, AT(options.shows_tasks), NULL,
	  "also print forks, exits and changes of name" },
	{ 0, "show-lost-events", OPTION_FLAG, AT(options.shows_losses), NULL,
	  "also print where records were lost" },
	{ 0, "header", OPTION_FLAG, AT(shows_header), NULL, "first say where and how it was recorded" },
	{ 0, "header-only", OPTION_FLAG, AT(shows_only_header), NULL, "say only that" },
	{ 0 },
};

/* In `perf script`, -d is not short for this. */
static const struct option own_filter_options[] = {
	{ 0, "dsos", OPTION_TEXT, offsetof(struct session, request.files.filter.dsos), "LIST",
	  "only these binaries, by name or path" },
	{ 0 },
};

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
	    (error = field_choice_check(&settings->options.fields, recording->header, recording->name)))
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
		{ "Input", input_options, session },
		{ "Filters", own_filter_options, session },
		{ "Filters", filter_options, session },
		{ "Finding code", code_options, session },
		{ "Messages and the terminal", terminal_options, session },
		{ 0 },
	};
	const struct command_line line = {
		.name = "script",
		.arguments = "[OPTIONS]",
		.summary = "Prints the samples in time order, in the line format of `perf script`.",
		.examples = "  hotlens script | stackcollapse-perf.pl\n"
			    "  hotlens script -G -F +srcline --time 10%/2\n"
			    "  hotlens script -F ip,brstackdisasm --max-blocks 8\n",
		.groups = groups,
	};
	struct error *error;

	if (session_parse(session, &line, words, NULL, &error))
		error = run(session, &settings);
	vec_deinit(&settings.fields);
	return error;
}
