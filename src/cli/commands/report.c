#include "render/json/report.h"
#include "cli/browse.h"
#include "cli/commands/commands.h"
#include "cli/options/shared.h"
#include "perfdata/header/pmu.h"
#include "render/text/about.h"
#include "render/text/listing.h"
#include "render/text/report.h"

struct report_settings {
	struct report_options report;
	struct grid_style style;
	struct listing_options listing;
	struct listing_style listing_style;
	const char *percent_type;
	bool is_text, is_json, is_browser, shows_header, shows_only_header, shows_stats, shows_blocks;
};

#define AT(member) offsetof(struct report_settings, member)

static const struct option options[] = {
	{ 's', "sort", OPTION_TEXT, AT(report.sort), "KEYS",
	  "what makes a row (comm,dso,sym):\n"
	  "comm pid tid tgid cpu dso sym symoff srcline srcfile\n"
	  "type typeoff typecln\n"
	  "dso_from dso_to symbol_from symbol_to srcline_from srcline_to\n"
	  "addr_from addr_to mispredict cycles abort in_tx\n"
	  "mem snoop tlb locked blocked weight local_weight\n"
	  "local_ins_lat symbol_daddr dso_daddr" },
	{ 'F', "fields", OPTION_TEXT, AT(report.fields), "KEYS",
	  "the columns: those keys, and overhead overhead_children\n"
	  "sample period weight1; a + adds to the usual ones" },
	{ 'n', "show-nr-samples", OPTION_FLAG, AT(report.shows_samples), NULL, "add the number of samples" },
	{ 0, "show-total-period", OPTION_FLAG, AT(report.shows_period), NULL, "add the sum of the periods" },
	{ 0, "group", OPTION_CHOICE, AT(report.groups), NULL,
	  "events side by side (those recorded as a group)" },
	{ 0, "percent-limit", OPTION_NUMBER, AT(report.percent_limit), "PERCENT", "leave out smaller rows" },
	{ 0, "percentage", OPTION_TEXT, AT(report.percentage), "KIND",
	  "absolute, or relative to what the filters keep" },
	{ 'U', "hide-unresolved", OPTION_FLAG, AT(report.hides_unresolved), NULL,
	  "leave out addresses that have no symbol" },
	{ 0, "full-source-path", OPTION_FLAG, AT(report.full_paths), NULL, "whole paths of source files" },
	{ 0, "skid", OPTION_WORD, AT(report.skid), "auto|on|off",
	  "charge the instruction before the sampled one: on, off,\nor auto, which is with the type keys" },
	{ 0, "mem-mode", OPTION_FLAG, AT(report.in_memory_mode), NULL, "memory samples, by weight" },
	{ 0 },
};

static const struct option chain_options[] = {
	{ 'g', "call-graph", OPTION_LAST_OPTIONAL, AT(report.call_graph), "HOW",
	  "graph, fractal, flat, folded or none; a threshold (0.5);\n"
	  "caller or callee; function, address or srcline;\n"
	  "percent, period or count" },
	{ 0, "children", OPTION_CHOICE, AT(report.children), NULL,
	  "add what a function's callees cost (yes)" },
	{ 'G', "inverted", OPTION_FLAG, AT(report.is_inverted), NULL, "callers first" },
	{ 0, "max-stack", OPTION_COUNT, AT(report.max_stack), "N", "follow no more frames than this" },
	{ 0, "inline", OPTION_CLEAR, AT(report.without_inlines), NULL, "show inlined frames (yes)" },
	{ 'b', "branch-stack", OPTION_CHOICE, AT(report.branches), NULL,
	  "count taken branches (if they were recorded)" },
	{ 0, "total-cycles", OPTION_FLAG, AT(shows_blocks), NULL, "blocks of code by their cycles" },
	{ 0, "branch-history", OPTION_FLAG, AT(report.with_history), NULL,
	  "the branches that led to each sample" },
	{ 0 },
};

static const struct option output_options[] = {
	{ 0, "stdio", OPTION_FLAG, AT(is_text), NULL, "print text" },
	{ 0, "json", OPTION_FLAG, AT(is_json), NULL, "print JSON" },
	{ 0, "tui", OPTION_FLAG, AT(is_browser), NULL, "open the browser (the default on a terminal)" },
	{ 't', "field-separator", OPTION_TEXT, AT(style.separator), "TEXT",
	  "put this between cells, and do not pad them" },
	{ 'w', "column-widths", OPTION_TEXT, AT(style.widths), "LIST", "the width of each column; 0 is any" },
	{ 0, "header", OPTION_FLAG, AT(shows_header), NULL, "start with what the recording says of itself" },
	{ 0, "header-only", OPTION_FLAG, AT(shows_only_header), NULL, "and stop there" },
	{ 0, "stats|stat", OPTION_FLAG, AT(shows_stats), NULL, "only count the records of each kind" },
	{ 0 },
};

static const struct option browser_options[] = {
	{ 0, "source", OPTION_CLEAR, AT(listing.without_source), NULL, "show source lines (yes)" },
	{ 0, "asm-raw", OPTION_FLAG, AT(listing_style.shows_bytes), NULL, "show each instruction's bytes" },
	{ 0, "percent-type", OPTION_TEXT, AT(percent_type), "TYPE", "as for hotlens annotate" },
	{ 0 },
};

static void begin(struct session *session, const struct report_settings *settings, struct json *json,
		  const char *kind)
{
	bool shows_header = settings->shows_header || settings->shows_only_header;

	*json = (struct json){ .out = &session->output.text };
	if (settings->is_json)
		session_begin_json(session, json, kind);
	if (shows_header && settings->is_json)
		render_about_json(json, input_info(&session->input));
	else if (shows_header)
		render_about(json->out, input_info(&session->input));
}

/* For the views that say themselves if they are empty. */
static struct error *count_only(struct input *input, unsigned keep)
{
	return count_samples(&input->profile, &input->file.source, &input->code,
			     (struct count_request){ .spec = &(struct profile_spec){ .keep = keep } });
}

static struct error *show_stats(struct session *session, const struct report_settings *settings,
				struct json *json)
{
	struct input *input = &session->input;

	pmu_part_hybrid_events(&input->file.first.header);
	struct error *error = count_only(input, 0);
	if (error)
		return error;
	begin(session, settings, json, "stats");
	if (settings->is_json)
		render_stats_json(json, &input->profile);
	else
		render_stats(json->out, &input->profile);
	return NULL;
}

static struct error *show_blocks(struct session *session, const struct report_settings *settings,
				 struct json *json)
{
	struct input *input = &session->input;
	struct blocks blocks;
	struct error *error;

	if (settings->report.sort || settings->report.fields || settings->report.branches == CHOICE_NO)
		return error_usage("--total-cycles has columns of its own. Leave out --sort, --fields and "
				   "--no-branch-stack");
	if ((error = recording_require_branches(input_info(input), "--total-cycles")) ||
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

static struct error *show_report(struct session *session, const struct report_settings *settings,
				 struct json *json)
{
	struct input *input = &session->input;
	struct report_plan plan;
	struct report report;
	struct error *error = report_plan_make(&plan, &settings->report, input_info(input));

	if (!error && !(error = input_count(input, &plan.spec))) {
		session->code_need = attribution_is_needed(plan.attributing) ? NEEDS_HOT_CODE : NEEDS_NAMES;
		report_build(&report, &input->code, &input->profile, &plan);
		begin(session, settings, json, "report");
		if (settings->is_json)
			render_report_json(json, &session->output, &report);
		else
			render_report(&session->output, &report, &settings->style);
		report_deinit(&report);
	}
	report_plan_deinit(&plan);
	return error;
}

static bool wants_browser(const struct report_settings *settings)
{
	bool asks_for_text = settings->is_text || settings->is_json || settings->style.separator ||
			     settings->style.widths || settings->shows_header ||
			     settings->shows_only_header || settings->shows_stats;

	return settings->is_browser || (!asks_for_text && browse_is_possible());
}

struct error *report_command(struct session *session, char **words)
{
	struct report_settings settings = { .listing.counts_branch_ends = true };
	const struct option_group groups[] = {
		{ "Rows and columns", options, &settings },
		{ "Callers and branches", chain_options, &settings },
		{ "Output", output_options, &settings },
		{ "Listings in the browser", browser_options, &settings },
		{ "Listings in the browser", source_options, &settings.listing.sources },
		{ "Listings in the browser", disassembler_options, &settings.listing.disassembler },
		SESSION_GROUPS(session),
	};
	const struct command_line line = {
		"report",
		"[OPTIONS]",
		"Shows where the time went, by function, line, struct field, branch or caller.",
		"  hotlens report --no-children -g none\n"
		"  hotlens report -s srcline --percent-limit 1\n"
		"  hotlens report -s type,typeoff\n"
		"  hotlens report --total-cycles\n"
		"  perf record -o - ./program | hotlens report -i - -n -t ,\n",
		groups,
		false,
	};
	struct error *error;
	struct json json;

	if (!session_parse(session, &line, words, NULL, &error) ||

	    (error = percent_type_parse(settings.percent_type, &settings.listing_style.percent)) ||
	    (error = grid_style_check(&settings.style)) || (error = session_open(session)))
		return error;
	settings.listing.skid = settings.report.skid;
	settings.report.configured_sort = perfconfig_value(&session->config, "report.sort_order");
	settings.report.configured_call_graph = configured_call_graph(&session->config);
	if (wants_browser(&settings))
		return browse(session, &(struct browse_request){ .report = &settings.report,
								 .listing = &settings.listing,
								 .style = &settings.listing_style,
								 .shows_blocks = settings.shows_blocks });
	settings.report.lists_unmapped = true;
	settings.style.is_quiet = session->is_quiet;
	settings.style.uses_colour = session->output.uses_colour;
	if (settings.shows_only_header)
		begin(session, &settings, &json, "header");
	else
		error = (settings.shows_stats	 ? show_stats
			 : settings.shows_blocks ? show_blocks
						 : show_report)(session, &settings, &json);
	if (!error && settings.is_json)
		session_end_json(session, &json);
	return error;
}
