#include <inttypes.h>
#include <stdio.h>

#include "analysis/stacks/unwinder.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/dump.h"
#include "cli/event_files.h"
#include "cli/facts.h"
#include "cli/options/shared.h"

struct script_settings {
	struct script_options options;
	struct words_given fields;
	const char *last_frames, *instruction_trace, *call_trace, *return_trace, *graphed_functions;
	struct facts_settings facts;
	bool dumps, dumps_unsorted, checks_order, writes_event_files;
};

#define AT(member) offsetof(struct script_settings, member)

static const struct option script_options[] = {
	{ 'F', "fields", OPTION_LIST, AT(fields), "LIST",
	  "what to print, or with + and - what to add and remove;\n"
	  "hw:, sw:, trace:, raw: or break: first picks a kind of event" },
	{ 'G', "hide-call-graph", OPTION_FLAG, AT(options.fields.hides_chains), NULL,
	  "one line a sample, without its callers" },
	{ 'L', "Latency", OPTION_FLAG, AT(options.is_brief), NULL,
	  "ftrace's narrow columns for the comm and the processor" },
	MAX_STACK_OPTION(AT(options.max_stack)),
	{ 0, "stop-bt", OPTION_TEXT, AT(last_frames), "LIST", "end call chains at these functions" },
	{ 0, "merge-callchains", OPTION_CLEAR, AT(options.shows[RECORDS_DEFERRED_CHAINS]), NULL,
	  "add deferred user frames to their samples (yes)" },
	INLINE_OPTION(AT(options.inlining)),
	{ 0, "max-blocks", OPTION_COUNT, AT(options.max_blocks), "N",
	  "only the newest N runs of instructions between branches" },
	{ 0, "ns", OPTION_FLAG, AT(options.shows_nanoseconds), NULL, "times to the nanosecond" },
	{ 0, "reltime", OPTION_FLAG, AT(options.times_from_first), NULL, "times since the first line" },
	{ 0, "deltatime", OPTION_FLAG, AT(options.times_from_last), NULL, "times since the line before" },
	FULL_PATHS_OPTION(AT(options.shows_full_paths)),
	{ 0, "show-kernel-path", OPTION_FLAG, AT(options.shows_kernel_path), NULL,
	  "the files that the kernel's code was read from" },
	{ 0, "per-event-dump", OPTION_FLAG, AT(writes_event_files), NULL,
	  "write each event's samples to RECORDING.EVENT.dump" },
	{ 0 },
};

#define SHOW_OPTION(name, records, help) \
	{ \
		0, "show-" name "-events", OPTION_FLAG, AT(options.shows[records]), NULL, help \
	}

static const struct option record_options[] = {
	SHOW_OPTION("mmap", RECORDS_MMAPS, "what was mapped"),
	SHOW_OPTION("task", RECORDS_TASKS, "forks, exits and changes of name"),
	SHOW_OPTION("lost", RECORDS_LOSSES, "where records were lost"),
	SHOW_OPTION("switch", RECORDS_SWITCHES, "context switches"),
	SHOW_OPTION("namespace", RECORDS_NAMESPACES, "each task's namespaces"),
	SHOW_OPTION("cgroup", RECORDS_CGROUPS, "the cgroups"),
	SHOW_OPTION("bpf", RECORDS_BPF, "BPF programs that come and go"),
	SHOW_OPTION("text-poke", RECORDS_TEXT_POKES, "changes to the kernel's code"),
	SHOW_OPTION("round", RECORDS_ROUNDS, "the ends of rounds, with all in the order of the file"),
	DUMP_OPTION(AT(dumps)),
	{ 0, "dump-unsorted-raw-trace", OPTION_FLAG, AT(dumps_unsorted), NULL,
	  "the same, in the order of the file" },
	{ 'd', "debug-mode", OPTION_FLAG, AT(checks_order), NULL,
	  "no samples, but which are older than their round allows" },
	{ 0 },
};

static const struct option trace_options[] = {
	{ 0, "insn-trace", OPTION_OPTIONAL, AT(instruction_trace), "raw|disasm",
	  "--itrace=i0ns --ns, with each instruction" },
	{ 0, "call-trace", OPTION_OPTIONAL, AT(call_trace), "ANY",
	  "--itrace=cewp --ns, with the field callindent" },
	{ 0, "call-ret-trace", OPTION_OPTIONAL, AT(return_trace), "ANY",
	  "--itrace=crewp --ns, with callindent and flags" },
	{ 0, "graph-function", OPTION_TEXT, AT(graphed_functions), "LIST",
	  "only a trace's calls within these functions" },
	{ 0 },
};

static const struct option address_options[] = {
	{ 0, "addr-range", OPTION_COUNT, AT(options.address_range), "N",
	  "an address in --symbols stands for N bytes" },
	{ 0 },
};

/* In `perf script`, -d is not short for this. */
static const struct option own_filter_options[] = { DSOS_OPTION(0), { 0 } };

/* For --debug-mode. perf's tests read its messages. */
struct order_check {
	uint64_t last_time, misordered;
};

static void check_filtered(void *context, UNUSED unsigned worker, const struct located_sample *located)
{
	struct order_check *check = context;

	if (located->sample.time < check->last_time) {
		fprintf(stderr, "Samples misordered, previous: %" PRIu64 " this: %" PRIu64 "\n",
			check->last_time, located->sample.time);
		check->misordered++;
	}
	check->last_time = located->sample.time;
}

static void check_sample(void *context, unsigned worker, struct located_sample *located)
{
	check_filtered(context, worker, located);
}

static struct error *read_samples(struct session *session, const struct script_settings *settings,
				  struct script *script)
{
	struct sample_consumer consumers[3] = { script_consumer(script) };
	struct order_check check = { 0 };
	struct dump dump;
	size_t count = 1;

	if (settings->dumps)
		consumers[count++] = dump_begin(&dump, session, &session->input, DUMP_OF_SCRIPT);
	if (settings->checks_order)
		consumers[count++] = (struct sample_consumer){ &check, .take = check_sample,
							       .take_filtered = check_filtered };
	struct error *error = source_read(&session->input.file.source, (struct consumers){ consumers, count },
					  "printing samples");
	if (settings->checks_order && !error)
		fprintf(stderr, "Misordered timestamps: %" PRIu64 "\n", check.misordered);
	return error;
}

static struct error *print_samples(struct session *session, const struct script_settings *settings,
				   struct sample_outlet outlet)
{
	struct sample_source *source = &session->input.file.source;
	struct code_store *code = &session->input.code;
	struct unwinder *unwinder = unwinder_create(code, settings->options.max_stack);
	struct script *script;
	struct error *error = script_create(&script, &session->output,
					    (struct script_input){ &source->info, &source->machine,
								   &source->filter, code, unwinder, outlet },
					    &settings->options);

	if (!error) {
		error = read_samples(session, settings, script);
		session->code_need = script_finish(script) ? NEEDS_ALL_CODE : NEEDS_NAMES;
	}
	unwinder_finish(unwinder, source->info.name);
	return error;
}

static struct error *write_event_files(struct session *session, const struct script_settings *settings)
{
	struct event_files files = { .input = &session->input };
	struct error *error = event_files_open(&files);

	if (!error)
		error = print_samples(session, settings, event_files_outlet(&files));
	return event_files_close(&files, error, &session->output.text);
}

/* These stand for other options, as in perf. */
static struct error *expand_trace_options(struct script_settings *settings, struct file_source_options *files)
{
	const char *form = settings->instruction_trace;
	bool is_disassembled = form && text_equal(form, "disasm");
	const struct {
		const char *given, *itrace, *fields;
	} shorthands[] = {
		{ form, "i0ns", is_disassembled ? "+disasm,-event,-period" : "+insn,-event,-period" },
		{ settings->call_trace, "cewp", "-ip,-addr,-event,-period,+callindent" },
		{ settings->return_trace, "crewp", "-ip,-addr,-event,-period,+callindent,+flags" },
	};

	if (form && *form && !is_disassembled && !text_equal(form, "raw"))
		return error_usage("--insn-trace=%s: write raw or disasm", form);
	array_for_each (shorthand, shorthands, ARRAY_SIZE(shorthands)) {
		if (!shorthand->given)
			continue;
		files->itrace = files->itrace ?: shorthand->itrace;
		vec_push(&settings->fields, shorthand->fields);
		settings->options.shows_nanoseconds = true;
	}
	if (settings->graphed_functions)
		files->itrace = files->itrace ?: "";
	return NULL;
}

static struct error *settle_options(struct session *session, struct script_settings *settings)
{
	struct file_source_options *files = &session->request.files;
	struct script_options *options = &settings->options;
	struct error *error;

	if (options->times_from_first && options->times_from_last)
		return error_usage("--reltime and --deltatime count from different lines. Give one of them");
	if ((error = expand_trace_options(settings, files)) ||
	    (error = name_list_parse(&options->last_frames, settings->last_frames)))
		return error;
	vec_for_each (text, &settings->fields)
		if ((error = field_choice_parse(&options->fields, *text)))
			return error;
	table_for_each (const uint64_t, address, &files->filter.symbol_list.addresses)
		vec_push(&options->addresses, *address);
	vec_sort_by_key(&options->addresses);
	if (settings->graphed_functions)
		warnings_add(&session->warnings, "--graph-function keeps only the calls of a hardware trace, "
						 "and so no sample. --symbols keeps a function's samples.");
	options->hides_samples = settings->checks_order || settings->graphed_functions;
	options->counters_as_numbers = session->request.is_verbose;
	options->sources.symfs = files->search.symfs;
	settings->dumps |= settings->dumps_unsorted;
	files->leaves_deferred_chains = options->shows[RECORDS_DEFERRED_CHAINS];
	files->is_unsorted = settings->dumps_unsorted || options->shows[RECORDS_ROUNDS];
	files->is_raw = files->is_unsorted || settings->dumps || settings->checks_order;
	return NULL;
}

static struct error *run(struct session *session, struct script_settings *settings)
{
	const struct recording_info *recording = input_info(&session->input);
	struct error *error;

	if ((error = settle_options(session, settings)) || (error = session_open(session)) ||
	    (error = file_source_require_one(&session->input.file, "hotlens script")) ||
	    (error = field_choice_check(&settings->options.fields, recording)))
		return error;
	facts_add_header(session, &settings->facts, NULL);
	if (settings->facts.shows_only_header)
		return NULL;
	return settings->writes_event_files ? write_event_files(session, settings)
					    : print_samples(session, settings, (struct sample_outlet){ 0 });
}

struct error *script_command(struct session *session, char **words)
{
	struct script_settings settings = { .options.max_stack = DEFAULT_MAX_STACK };
	const struct option_group groups[] = {
		{ "What to print", script_options, &settings },
		{ "What to print", stitch_options, &session->request.files },
		{ "What to print", header_options, &settings.facts },
		{ "Other records", record_options, &settings },
		INPUT_GROUPS(session),
		{ "Hardware traces", itrace_options, &session->request.files },
		{ "Hardware traces", trace_options, &settings },
		FILTER_GROUP(own_filter_options, session),
		FILTER_GROUP(filter_options, session),
		{ "Filters", address_options, &settings },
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
	vec_deinit(&settings.options.addresses);
	name_list_deinit(&settings.options.last_frames);
	vec_deinit(&settings.options.fields.changes);
	return error;
}
