#include "cli/browse.h"
#include "cli/commands/commands.h"
#include "cli/commands/data_types.h"
#include "cli/dump.h"
#include "cli/listing_causes.h"
#include "cli/options/shared.h"
#include "render/json/documents.h"
#include "render/text/views.h"

struct annotate_settings {
	struct words_given functions;
	struct listing_options listing;
	struct listing_style style;
	struct row_options rows;
	struct data_type_settings types;
	const char *percent_type;
	double percent_limit;
	enum choice with_types, branch_ends;
	bool is_text, is_json, is_browser, skips_missing, hides_causes;
};

#define AT(member) offsetof(struct annotate_settings, member)

static const struct option options[] = {
	{ 's', "symbol", OPTION_LIST, AT(functions), "NAME", "a function to list; may be repeated" },
	PERCENT_LIMIT_OPTION(AT(percent_limit), "smaller functions"),
	{ 0, "skip-missing", OPTION_FLAG, AT(skips_missing), NULL,
	  "go on past code that is missing; hotlens always does" },
	{ 0, "hot", OPTION_FLAG, AT(rows.folds_cold), NULL, "fold the cold stretches" },
	{ 0, "by-source", OPTION_FLAG, AT(style.by_source), NULL,
	  "the source in its own order, with a total for each line" },
	SOURCE_OPTION(AT(rows.without_source)),
	{ 'l', "print-line", OPTION_FLAG, AT(style.shows_places), NULL,
	  "start with the hottest lines, and name them" },
	{ 'P', "full-paths", OPTION_FLAG, AT(listing.full_paths), NULL, "whole paths of files" },
	ASM_RAW_OPTION(AT(style.shows_bytes)),
	{ 0 },
};

static const struct option cost_options[] = {
	PERCENT_TYPE_OPTION(AT(percent_type)),
	SAMPLES_OPTION(AT(style.shows_samples), " in place of percentages"),
	PERIOD_OPTION(AT(style.shows_period), " in place of percentages"),
	GROUP_OPTION(AT(listing.groups)),
	SKID_OPTION(AT(listing.skid)),
	{ 0, "branch-ends", OPTION_CHOICE, AT(branch_ends), NULL,
	  "with branch stacks, count the ends of branches and\n"
	  "not the samples (with --stdio2, as perf does)" },
	{ 0, "inclusive", OPTION_CLEAR, AT(listing.without_calls), NULL,
	  "with call chains, show what each call costs (yes)" },
	{ 0, "why", OPTION_CLEAR, AT(hides_causes), NULL,
	  "note the findings of `hotlens why` in the margin (yes)" },
	{ 0 },
};

static const struct option type_options[] = {
	{ 0, "code-with-type", OPTION_CHOICE, AT(with_types), NULL,
	  "name each access's field (on a terminal)" },
	{ 0, "explain", OPTION_FLAG, AT(listing.explains), NULL, "and give the evidence for it" },
	{ 0 },
};

static const struct option output_options[] = {
	STDIO_OPTION(AT(is_text)),
	{ 0, "stdio2", OPTION_FLAG, AT(style.has_labels), NULL, "print text, with labels and arrows" },
	JSON_OPTION(AT(is_json)),
	TUI_OPTION(AT(is_browser)),
	{ 0 },
};

static struct error *complete(struct annotate_settings *settings, const struct session *session)
{
	struct listing_options *listing = &settings->listing;
	struct error *error;

	if (settings->style.shows_samples && settings->style.shows_period)
		return error_usage(
			"-n and --show-total-period both take the place of the percentage. Give one of them");
	configured_costs(&session->config, &settings->style);
	if (settings->style.has_labels && !settings->style.by_source)
		configured_margin(&session->config, &settings->style);
	if (settings->style.by_source && settings->rows.without_source)
		return error_usage(
			"--by-source shows only the source, and --no-source hides it. Give one of them");
	if ((error = percent_type_parse(settings->percent_type, &settings->style.percent)))
		return error;
	listing->with_types =
		listing->explains ||
		choice_or(settings->with_types, session->output.is_terminal && !settings->style.by_source);
	listing->without_source = settings->rows.without_source && !settings->style.shows_places;
	listing->counts_branch_ends = choice_or(settings->branch_ends, settings->style.has_labels);
	listing->asks_for_branch_ends = settings->branch_ends == CHOICE_YES;
	listing->skips_empty_events = settings->types.skips_empty;
	return NULL;
}

static bool wants_browser(const struct annotate_settings *settings)
{
	const struct listing_style *style = &settings->style;
	bool asks_for_text = settings->is_text || settings->is_json || style->has_labels ||
			     style->by_source || style->shows_places || settings->rows.folds_cold ||
			     settings->listing.explains || settings->types.skips_empty ||
			     settings->types.shows_type_stat || settings->types.shows_insn_stat;

	return settings->is_browser || (!asks_for_text && browse_is_possible());
}

static struct error *show_types(struct session *session, struct annotate_settings *settings)
{
	struct data_type_settings *types = &settings->types;

	types->is_json = settings->is_json;
	types->style = &settings->style;
	types->listing = &settings->listing;
	types->percent_limit = settings->percent_limit;
	types->functions = settings->functions;
	return data_types_show(session, types);
}

static struct error *show_selected(struct session *session, const struct annotate_settings *settings,
				   struct lister *lister, struct listing_causes *causes)
{
	struct selection selection;
	struct error *error = selection_make(&selection, lister, settings->functions.items,
					     settings->functions.count, settings->percent_limit);
	struct json json;

	/* Whoever has the functions that they asked for misses no other code. */
	if (!error && settings->functions.count && !selection.unlisted_samples && selection.functions.count)
		session->code_need = NEEDS_NAMES;
	if (!error && (settings->with_types == CHOICE_YES || settings->listing.explains))
		selection_warn_of_untyped(&selection, lister);
	if (!error && settings->is_json) {
		session_begin_json(session, &json, "annotate");
		render_listings_json(&json, &session->output, lister, &selection, settings->style.percent);
		lister_warn(lister);
		listing_causes_finish(causes);
		session_end_json(session, &json);
	} else if (!error) {
		render_listings(&session->output, lister, &selection, settings->rows, &settings->style);
	}
	vec_deinit(&selection.functions);
	return error;
}

/* What happens while the count ends. */
struct listing_start {
	struct lister lister;
	struct listing_causes causes;
	const struct profile *profile;
	bool knows_functions; /* all that were sampled are listed, or `function` is */
	const char *function;
};

static void read_ahead(void *context)
{
	const struct listing_start *start = context;

	if (start->knows_functions)
		lister_read_ahead(&start->lister, start->profile, start->function);
}

static void take_profile(void *context)
{
	struct listing_start *start = context;

	listing_causes_start(&start->causes);
	lister_take_profile(&start->lister, start->profile);
}

static struct error *show_listings(struct session *session, const struct annotate_settings *settings)
{
	struct input *input = &session->input;
	const char *function = settings->functions.count ? settings->functions.items[0] : NULL;
	struct listing_start start = { .profile = &input->profile,
				       .knows_functions = function || (settings->percent_limit <= 0 &&
								       !input->code.symbols.names.count),
				       .function = function,
				       .causes.function = settings->functions.count == 1 ? function : NULL };
	struct error *error =
		lister_init(&start.lister, &input->code, input_info(input)->header, &settings->listing);
	struct profile_spec spec = { 0 };
	struct count_request request = { &spec, { NULL }, read_ahead, take_profile, &start };

	/*
	 * The search for causes decodes the hot functions too. Among all, those are too few to keep
	 * all for.
	 */
	input->code.keeps_functions =
		skid_is_corrected(settings->listing.skid, false) || (function && !settings->hides_causes);
	lister_ask(&start.lister, input_info(input)->header, &spec);
	if (!error && !settings->hides_causes)
		request.observers[0] = listing_causes_begin(&start.causes, input, &start.lister, &spec);
	if (!error && !(error = count_samples(&input->profile, &input->file.source, &input->code, request))) {
		warn_if_empty(&input->code, &input->profile);
		error = show_selected(session, settings, &start.lister, &start.causes);
	}
	listing_causes_deinit(&start.causes);
	lister_deinit(&start.lister);
	spec_deinit(&spec);
	return error;
}

static struct error *show(struct session *session, struct annotate_settings *settings)
{
	struct error *error;

	if ((error = complete(settings, session)) || (error = session_open(session)))
		return error;
	if (session->request.files.is_raw)
		return dump_records(session, DUMP_OF_ANNOTATE, false);
	session->code_need = NEEDS_ALL_CODE;
	if (!wants_browser(settings))
		return data_types_wanted(&settings->types) ? show_types(session, settings)
							   : show_listings(session, settings);
	settings->listing.counts_branch_ends = choice_or(settings->branch_ends, true);
	return browse(
		session,
		&(struct browse_request){
			.report = &(struct report_options){ .percent_limit = settings->percent_limit,
							    .full_paths = settings->listing.full_paths },
			.listing = &settings->listing,
			.style = &settings->style,
			.folds_cold = settings->rows.folds_cold,
			.functions = settings->functions.items,
			.function_count = settings->functions.count,
			.type = settings->types.type,
			.opens_hottest = true,
			.hides_causes = settings->hides_causes,
		});
}

struct error *annotate_command(struct session *session, char **words)
{
	struct annotate_settings settings = { 0 };
	const struct option_group groups[] = {
		{ "The listing", options, &settings },
		LISTING_GROUPS("The listing", settings.listing),
		{ "Costs", cost_options, &settings },
		{ "Data types", data_type_options, &settings.types },
		{ "Data types", type_options, &settings },
		{ "Output", output_options, &settings },
		{ "Output", dump_options, &session->request.files },
		{ "Hardware traces", itrace_options, &session->request.files },
		WALL_GROUP(session),
		SESSION_GROUPS(session),
	};
	const struct command_line line = {
		"annotate",
		"[OPTIONS] [FUNCTION...]",
		"Shows the source and the instructions of every sampled function, or of those named, with a "
		"cost on\n"
		"each line; or the layout of the structs that they touch.",
		"  hotlens annotate --stdio2 --hot --percent-limit 5\n"
		"  hotlens annotate --by-source Parser::next\n"
		"  hotlens annotate --stdio -n --code-with-type main\n"
		"  hotlens annotate --data-type=order\n",
		.groups = groups,
	};
	struct error *error;

	if (session_parse(session, &line, words, &settings.functions, &error))
		error = show(session, &settings);
	vec_deinit(&settings.functions);
	return error;
}
