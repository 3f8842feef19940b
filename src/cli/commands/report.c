#include "base/clock.h"
#include "cli/browse.h"
#include "cli/commands/commands.h"
#include "cli/commands/report_variant.h"
#include "cli/dump.h"
#include "cli/facts.h"
#include "cli/options/rows.h"
#include "cli/options/shared.h"
#include "render/json/documents.h"
#include "render/text/views.h"
#include "view/report/thread_counts.h"

enum { USUAL_SAMPLE_CONTEXT = SECOND / 100 };

struct report_settings {
	struct report_options report;
	struct grid_style style;
	struct listing_options listing;
	struct listing_style listing_style;
	struct facts_settings facts;
	const char *percent_type;
	enum { PRETTY_NORMAL, PRETTY_RAW } pretty;
	bool is_text, is_json, is_browser, shows_blocks, shows_threads;
};

#define AT(member) offsetof(struct report_settings, member)

static const struct option options[] = {
	SORT_OPTION(AT(report.sort), "comm,dso,sym"),
	TIME_QUANTUM_OPTION(AT(report.slices.quantum)),
	COLUMNS_OPTION(AT(report.fields), 'F'),
	{ 0, "show-cpu-utilization|showcpuutilization", OPTION_FLAG, AT(report.shows_modes), NULL,
	  "show the shares in the kernel and in user code too" },
	{ 0, "ns", OPTION_FLAG, AT(report.shows_nanoseconds), NULL, "times to the nanosecond" },
	GROUP_OPTION(AT(report.groups)),
	{ 0, "skip-empty", OPTION_CHOICE, AT(report.skips_empty), NULL,
	  "leave out events without samples (yes)" },
	{ 0, "symbol-filter", OPTION_TEXT, AT(report.symbol_filter), "TEXT",
	  "only functions with this in their names" },
	{ 'U', "hide-unresolved", OPTION_FLAG, AT(report.hides_unresolved), NULL,
	  "leave out addresses that have no symbol" },
	FULL_PATHS_OPTION(AT(report.full_paths)),
	SKID_OPTION(AT(report.skid)),
	{ 0, "latency", OPTION_FLAG, AT(report.by_latency), NULL, "order by shares of the elapsed time" },
	{ 0, "mem-mode", OPTION_FLAG, AT(report.in_memory_mode), NULL, "memory samples, by weight" },
	{ 0 },
};

static const struct option chain_options[] = {
	{ 'g', "call-graph", OPTION_LAST_OPTIONAL, AT(report.call_graph), "HOW",
	  "graph, fractal, flat, folded or none; a threshold (0.5);\n"
	  "caller or callee; function, address or srcline;\n"
	  "percent, period or count" },
	{ 'G', "inverted", OPTION_FLAG, AT(report.is_inverted), NULL, "callers first" },
	{ 'p', "parent", OPTION_TEXT, AT(report.parent), "REGEX",
	  "a column for the caller that matches this" },
	{ 'x', "exclude-other", OPTION_FLAG, AT(report.excludes_other), NULL,
	  "only samples that have such a caller" },
	{ 0, "show-ref-call-graph", OPTION_FLAG, AT(report.lends_callers), NULL,
	  "events without call chains borrow another's" },
	INLINE_OPTION(AT(report.inlining)),
	{ 'b', "branch-stack", OPTION_CHOICE, AT(report.branches), NULL,
	  "count taken branches (if they were recorded)" },
	{ 0, "total-cycles", OPTION_FLAG, AT(shows_blocks), NULL, "blocks of code by their cycles" },
	{ 0 },
};

static const struct option output_options[] = {
	STDIO_OPTION(AT(is_text)),
	JSON_OPTION(AT(is_json)),
	TUI_OPTION(AT(is_browser)),
	SEPARATOR_OPTION(AT(style.separator)),
	WIDTHS_OPTION(AT(style.widths)),
	{ 'T', "threads", OPTION_BARE, AT(shows_threads), NULL,
	  "each thread's counts too (perf record -s); with a\nnumber, how many threads to work on" },
	{ 0, "pretty", OPTION_WORD, AT(pretty), "normal|raw", "those by thread, or by thread and event" },
	{ 0 },
};

static const struct option browser_options[] = {
	{ 0, "samples", OPTION_COUNT, AT(report.single_samples), "N",
	  "the key S lists so many samples of a row" },
	{ 0, "sample-context", OPTION_DURATION, AT(report.sample_context), "TIME",
	  "and then those so near to one of them (10ms)" },
	SOURCE_OPTION(AT(listing.without_source)),
	ASM_RAW_OPTION(AT(listing_style.shows_bytes)),
	PERCENT_TYPE_OPTION(AT(percent_type)),
	{ 0 },
};

static void begin(struct session *session, const struct report_settings *settings, struct json *json,
		  const char *kind)
{
	*json = (struct json){ .out = &session->output.text };
	if (settings->is_json)
		session_begin_json(session, json, kind);
	facts_add_header(session, &settings->facts, settings->is_json ? json : NULL);
	/* Scripts skip perf's first lines by their number. */
	if (!settings->is_json && !settings->facts.shows_header && !session->is_quiet)
		buffer_text(json->out, "# To display the perf.data header info, please use "
				       "--header/--header-only options.\n#\n");
}

/* For the views that say themselves if they are empty. */
static struct error *count_only(struct input *input, unsigned keep)
{
	return count_samples(&input->profile, &input->file.source, &input->code,
			     (struct count_request){ .spec = &(struct profile_spec){ .keep = keep } });
}

static struct error *show_blocks(struct session *session, const struct report_settings *settings,
				 struct json *json)
{
	struct input *input = &session->input;
	struct blocks blocks;
	struct error *error;

	if (settings->report.sort || settings->report.fields || settings->report.by_latency ||
	    settings->report.branches == CHOICE_NO)
		return error_usage(
			"--total-cycles has columns of its own. Leave out --sort, --fields, --latency "
			"and --no-branch-stack");
	if ((error = recording_require_sampled_branches(input_info(input), "--total-cycles",
							BURSTS_HAVE_NO_CYCLES)) ||
	    (error = count_only(input, KEEP_RUNS)) ||
	    (error = blocks_build(&blocks, &input->code, &input->profile, settings->report.percent_limit,
				  settings->report.full_paths)))
		return error;
	begin(session, settings, json, "blocks");
	if (settings->is_json)
		render_blocks_json(json, &blocks);
	else
		render_blocks(&session->output, &blocks, &settings->style);
	blocks_deinit(&blocks);
	return NULL;
}

static void show_threads(struct session *session, const struct report_settings *settings, struct json *json)
{
	struct thread_counts counts;

	thread_counts_init(&counts, input_info(&session->input), &session->warnings);
	if (settings->is_json)
		render_thread_counts_json(json, &counts);
	else
		grid_print(&session->output, thread_count_cells(&counts, settings->pretty == PRETTY_RAW),
			   &(struct grid_style){ settings->style.separator,
						 .is_quiet = settings->style.is_quiet });
	thread_counts_deinit(&counts);
}

static struct error *show_report(struct session *session, const struct report_settings *settings,
				 struct json *json)
{
	struct input *input = &session->input;
	struct report_plan plan;
	struct report report;
	struct error *error = report_plan_make(&plan, &settings->report, input_info(input));

	input->code.lists_inlined = plan.traits & KEY_AS_WRITTEN;
	if (!error && !(error = input_count(input, &plan.spec))) {
		session->code_need = attribution_is_needed(plan.attributing) ? NEEDS_HOT_CODE : NEEDS_NAMES;
		report_plan_settle(&plan, &input->profile);
		report_build(&report, &input->code, &input->profile, &plan);
		begin(session, settings, json, "report");
		if (settings->is_json)
			render_report_json(json, &session->output, &report);
		else
			render_report(&session->output, &report, &settings->style);
		report_deinit(&report);
		if (settings->shows_threads)
			show_threads(session, settings, json);
	}
	report_plan_deinit(&plan);
	return error;
}

static struct error *show_records(struct session *session, const struct report_settings *settings)
{
	struct json unused;

	if (settings->is_json)
		return error_usage("-D prints the records as text. Leave out --json");
	begin(session, settings, &unused, NULL);
	return dump_records(session, DUMP_OF_REPORT, settings->report.skips_empty != CHOICE_NO);
}

static bool wants_browser(const struct report_settings *settings)
{
	bool asks_for_text = settings->is_text || settings->is_json || settings->style.separator ||
			     settings->style.widths || settings->shows_threads ||
			     settings->facts.shows_header || facts_replace_view(&settings->facts);

	return settings->is_browser || (!asks_for_text && browse_is_possible());
}

/* These views have no meaning for elapsed time. */
static bool is_about_samples(const struct report_settings *settings)
{
	const struct report_options *report = &settings->report;

	return report->by_latency || report->in_memory_mode || report->with_history ||
	       report->branches == CHOICE_YES || facts_replace_view(&settings->facts) ||
	       settings->shows_blocks;
}

/* As session_parse(). A word that is no option stands for --symbol-filter. */
static bool parse(struct session *session, const struct command_line *line, char **words,
		  struct report_options *report, struct error **error)
{
	struct words_given names = { 0 };
	bool goes_on = session_parse(session, line, words, &names, error);

	if (goes_on && (names.count > 1 || (names.count && strstr(names.items[0], ".data"))))
		*error = error_usage(
			"beside its options, report takes one part of a function's name, and not \"%s\". "
			"A recording is named with -i",
			*vec_last(&names));
	report->symbol_filter = names.count ? names.items[0] : report->symbol_filter;
	vec_deinit(&names);
	return goes_on && !*error;
}

struct error *report_run(struct session *session, char **words, const struct report_variant *variant)
{
	struct report_settings settings = { .report.sample_context = USUAL_SAMPLE_CONTEXT,
					    .listing.counts_branch_ends = true };
	const struct option_group groups[] = {
		variant->own,
		{ "Rows and columns", options, &settings },
		{ "Rows and columns", table_options, &settings.report },
		{ "Callers and branches", chain_options, &settings },
		{ "Callers and branches", stitch_options, &session->request.files },
		{ "Hardware traces", itrace_options, &session->request.files },
		{ "Output", output_options, &settings },
		{ "Output", dump_options, &session->request.files },
		{ "Output", dump_order_options, &session->request.files },
		{ "Facts of the recording", header_options, &settings.facts },
		{ "Facts of the recording", facts_options, &settings.facts },
		{ "In the browser", browser_options, &settings },
		LISTING_GROUPS("In the browser", settings.listing),
		WALL_GROUP(session),
		INPUT_GROUPS(session),
		FILTER_GROUP(filter_options, session),
		FILTER_GROUP(switch_options, session),
		FILTER_GROUP(socket_options, session),
		LAST_GROUPS(session),
	};
	struct command_line line = variant->line;
	struct error *error;
	struct json json;

	line.groups = groups;
	line.names.title = "Sort keys";
	line.names.list = columns_list;
	if (!parse(session, &line, words, &settings.report, &error) ||
	    (variant->prepare &&
	     !variant->prepare(session, variant->own.settings, &settings.report, &settings.style, &error)) ||
	    (error = percent_type_parse(settings.percent_type, &settings.listing_style.percent)) ||
	    (error = grid_style_check(&settings.style)))
		return error;
	if (is_about_samples(&settings))
		session->request.files.usual_wall = WALL_NEVER;
	session_note_keys(session, settings.report.sort);
	session_note_keys(session, settings.report.fields);
	if ((error = session_open(session)))
		return error;
	if (session->request.files.is_raw)
		return show_records(session, &settings);
	settings.listing.skid = settings.report.skid;
	settings.report.configured_sort = perfconfig_value(&session->config, "report.sort_order");
	settings.report.configured_call_graph = configured_call_graph(&session->config);
	/* A program that reads cells by their place must get the columns that it always got. */
	settings.report.offers_latency = !settings.style.separator;
	settings.report.is_read_by_program = settings.style.separator || settings.is_json;
	if (!settings.report.is_read_by_program && settings.report.skips_empty == CHOICE_UNMADE)
		settings.report.skips_empty = CHOICE_YES;
	if (wants_browser(&settings))
		return browse(session, &(struct browse_request){ .report = &settings.report,
								 .listing = &settings.listing,
								 .style = &settings.listing_style,
								 .shows_blocks = settings.shows_blocks });
	settings.report.single_samples = 0;
	settings.report.lists_unmapped = true;
	settings.report.full_names = settings.is_json;
	settings.style.is_quiet = session->is_quiet;
	settings.style.uses_colour = session->output.uses_colour;
	if (facts_replace_view(&settings.facts))
		return facts_show(session, &settings.facts, settings.is_json,
				  settings.report.skips_empty != CHOICE_NO);
	error = (settings.shows_blocks ? show_blocks : show_report)(session, &settings, &json);
	if (!error && settings.is_json)
		session_end_json(session, &json);
	return error;
}

struct error *report_command(struct session *session, char **words)
{
	static const struct option none[] = { { 0 } };
	static const struct report_variant plain = {
		{
			"report",
			"[OPTIONS] [PART-OF-A-NAME]",
			"Shows where the time went, by function, line, struct field, branch or caller.",
			.examples = "  hotlens report --no-children -g none\n"
				    "  hotlens report -s srcline --percent-limit 1\n"
				    "  hotlens report -H -s dso,sym\n"
				    "  hotlens report -s type,typeoff\n"
				    "  hotlens report --total-cycles\n"
				    "  perf record -o - ./program | hotlens report -i - -n -t ,\n",
		},
		.own = { "", none, NULL },
	};

	return report_run(session, words, &plain);
}
