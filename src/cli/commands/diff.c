#include "cli/commands/commands.h"
#include "cli/options/shared.h"
#include "render/json/documents.h"
#include "render/text/views.h"

enum { STATUS_UNDECIDED = 1, STATUS_REGRESSED = 3 };

struct diff_settings {
	struct words_given recordings;
	struct diff_options diff;
	struct diff_style style;
	struct listing_options listing;
	const char *method, *function;
	bool shows_streams, shows_spread, is_text, is_json;
};

#define AT(member) offsetof(struct diff_settings, member)

static const struct option options[] = {
	SORT_OPTION(AT(diff.report.sort), "dso,sym"),
	TIME_QUANTUM_OPTION(AT(diff.report.slices.quantum)),
	{ 'c', "compute", OPTION_TEXT, AT(method), "HOW",
	  "change (the default): absolute costs, with intervals;\n"
	  "perf's delta, delta-abs, ratio or wdiff:OLD,NEW;\n"
	  "or cycles, for the blocks of branch recordings" },
	{ 0, "normalize", OPTION_FLAG, AT(diff.normalizes), NULL,
	  "scale to equal totals, for runs of different length" },
	{ 0, "fail-above", OPTION_NUMBER, AT(diff.fail_above), "PERCENT",
	  "exit with 3 if a row surely rose, and by more than this" },
	{ 0, "annotate", OPTION_TEXT, AT(function), "FUNCTION", "its two listings side by side" },
	{ 0, "stream", OPTION_FLAG, AT(shows_streams), NULL, "the hottest branch histories" },
	{ 0, "cycles-hist", OPTION_FLAG, AT(shows_spread), NULL,
	  "with -c cycles, how the cycles are spread" },
	{ 'b', "baseline-only", OPTION_FLAG, AT(diff.only_baseline), NULL,
	  "only the rows that the baseline has" },
	{ 'o', "order", OPTION_COUNT, AT(diff.order), "N",
	  "order by the Nth comparison (1), or with 0 by the baseline" },
	PERCENT_LIMIT_OPTION(AT(diff.percent_limit), "rows that are smaller on every side"),
	PERCENTAGE_OPTION(AT(diff.report.percentage)),
	SKID_OPTION(AT(diff.report.skid)),
	{ 0 },
};

static const struct option output_options[] = {
	STDIO_OPTION(AT(is_text)),
	JSON_OPTION(AT(is_json)),
	{ 'p', "period", OPTION_FLAG, AT(style.shows_period), NULL, "add the sums of the periods" },
	{ 'F', "formula", OPTION_FLAG, AT(style.shows_formula), NULL, "add the computation" },
	SEPARATOR_OPTION(AT(style.grid.separator)),
	FULL_PATHS_OPTION(AT(diff.report.full_paths)),
	{ 0 },
};

/* perf diff gives -c and -C other meanings than its other commands do. */
static const struct option own_filter_options[] = {
	COMMS_OPTION('C'),
	CPU_OPTION(0),
	TIME_OPTION(";\na colon parts one recording's from the next's"),
	{ 0 }
};

static struct error *check_view(const struct diff_settings *settings)
{
	const struct diff_options *diff = &settings->diff;
	bool is_paired = settings->function || settings->shows_streams,
	     is_cycles = diff->method == DIFF_CYCLES;
	const char *view = settings->function	     ? "--annotate"
			   : settings->shows_streams ? "--stream"
						     : "-c cycles";
	const struct {
		bool is_wrong;
		const char *option;
	} misfits[] = {
		{ settings->function && settings->shows_streams, "--stream" },
		{ is_paired && settings->method, "-c" },
		{ is_paired && settings->recordings.count > 2, "a third recording" },
		{ is_paired && settings->style.grid.separator, "-t" },
		{ is_paired && diff->only_baseline, "-b" },
		{ is_paired && diff->percent_limit > 0, "--percent-limit" },
		{ !settings->function && diff->normalizes, "--normalize" },
		{ diff->report.sort, "--sort" },
		{ diff->report.percentage, "--percentage" },
		{ diff->order != 1, "--order" },
		{ diff->fail_above >= 0, "--fail-above" },
		{ settings->style.shows_period, "--period" },
		{ settings->style.shows_formula, "--formula" },
	};

	for (size_t i = 0; (is_paired || is_cycles) && i < ARRAY_SIZE(misfits); i++)
		if (misfits[i].is_wrong)
			return error_usage("%s does not go with %s. Leave one of them out", misfits[i].option,
					   view);
	if (settings->shows_spread && !is_cycles)
		return error_usage("--cycles-hist needs -c cycles");
	if (diff->normalizes && diff->method != DIFF_CHANGE)
		return error_usage("--normalize does not go with perf's methods. Leave out -c");
	return NULL;
}

static struct error *complete(struct diff_settings *settings, const struct session *session)
{
	struct words_given *recordings = &settings->recordings;
	struct error *error;

	/* As in perf, one recording is the baseline of perf.data. */
	if (!recordings->count)
		vec_push(recordings, "perf.data.old");
	if (recordings->count == 1)
		vec_push(recordings, "perf.data");
	if (settings->diff.order >= recordings->count)
		return error_usage("-o %u: with %zu recordings, write at most %zu", settings->diff.order,
				   recordings->count, recordings->count - 1);
	if ((error = diff_method_parse(settings->method, &settings->diff)) ||

	    (error = grid_style_check(&settings->style.grid)))
		return error;
	settings->style.grid.is_quiet = session->is_quiet;
	settings->style.grid.uses_colour = session->output.uses_colour;
	settings->listing.skid = settings->diff.report.skid;
	settings->listing.full_paths = settings->diff.report.full_paths;
	return check_view(settings);
}

/* One run of the command. `json` is NULL for text. */
struct run_of_diff {
	struct session *session;
	const struct diff_settings *settings;
	struct input *inputs; /* one for each recording */
	struct comparison comparison;
	struct profile_spec spec;
	struct json *json;
	struct arena arena;
};

/* A colon in --time parts the ranges of one recording from those of the next. */
static struct error *times_of(struct arena *arena, const char *all, size_t index, size_t count,
			      const char **own)
{
	size_t parts = 1;

	*own = all;
	for (const char *at = all; at && *at; at++)
		parts += *at == ':';
	if (parts == 1)
		return NULL;
	if (parts != count)
		return error_usage("--time %s: write one range for all recordings, or one for each of the "
				   "%zu between colons",
				   all, count);
	while (index--)
		all += strcspn(all, ":") + 1;
	size_t length = strcspn(all, ":");
	*own = length ? arena_strndup(arena, all, length) : NULL;
	return NULL;
}

static struct error *open_inputs(struct run_of_diff *run)
{
	const struct words_given *paths = &run->settings->recordings;
	struct side *sides = xcalloc(paths->count, sizeof *sides);
	struct error *error = NULL;

	run->inputs = xcalloc(paths->count, sizeof *run->inputs);
	for (size_t i = 0; i < paths->count; i++) {
		struct input_request own = run->session->request;
		struct input *input = &run->inputs[i];

		own.files.input = paths->items[i];
		if (!error && !(error = times_of(&run->arena, own.files.filter.times, i, paths->count,
						 &own.files.filter.times)))
			error = input_open(input, &own);
		input->code.keeps_functions = true;
		sides[i] = (struct side){ &input->file.source, &input->code, .profile = &input->profile };
	}
	comparison_init(&run->comparison, sides, paths->count);
	return error;
}

/* For the views of branch stacks. `need` names the option that asks. */
static struct error *count_branches(struct run_of_diff *run, const char *need, const char *bursts_lack,
				    unsigned keep)
{
	struct error *error = comparison_require_branches(&run->comparison, need, bursts_lack);

	run->spec.keep = keep;
	return error ? error : comparison_count(&run->comparison, &run->spec);
}

static bool begin_json(struct run_of_diff *run, const char *kind)
{
	if (run->json) {
		session_begin_json(run->session, run->json, kind);
		render_recordings_json(run->json, &run->comparison);
	}
	return run->json;
}

static struct error *show_table(struct run_of_diff *run)
{
	struct session *session = run->session;
	struct diff diff;
	struct error *error = diff_init(&diff, &run->comparison, &run->settings->diff, &run->spec);

	if (!error && !(error = comparison_count(&run->comparison, &run->spec)))
		diff_build(&diff);
	if (!error && begin_json(run, "diff"))
		render_diff_json(run->json, &session->output, &diff);
	else if (!error)
		render_diff(&session->output, &diff, &run->settings->style);
	if (diff.regressions) {
		session->exit_code = STATUS_REGRESSED;
		warnings_add(&session->warnings, "%zu of the costs rose by more than %g%%, beyond doubt.",
			     diff.regressions, run->settings->diff.fail_above);
	} else if (diff.doubt) {
		session->exit_code = STATUS_UNDECIDED;
		warnings_add(&session->warnings,
			     "--fail-above cannot pass: %s, so a rise cannot be ruled out. Record it again.",
			     diff.doubt);
	}
	session->code_need = !error && diff.plan->attributing.finds_types ? NEEDS_HOT_CODE : NEEDS_NAMES;
	diff_deinit(&diff);
	return error;
}

static struct error *show_cycles(struct run_of_diff *run)
{
	const struct diff_settings *settings = run->settings;
	const struct cycles_options asked = { settings->diff.percent_limit, settings->shows_spread,
					      settings->diff.report.full_paths,
					      settings->diff.only_baseline };
	struct cycles_diff diff;
	struct error *error =
		count_branches(run, "-c cycles", BURSTS_HAVE_NO_CYCLES, cycles_diff_keep(asked));

	if (error)
		return error;
	error = cycles_diff_build(&diff, &run->comparison, asked);
	if (!error && begin_json(run, "diff-cycles"))
		render_cycles_diff_json(run->json, &diff);
	else if (!error)
		render_cycles_diff(&run->session->output, &diff, &settings->style.grid);
	cycles_diff_deinit(&diff);
	return error;
}

static struct error *show_streams(struct run_of_diff *run)
{
	struct stream_diff diff;
	struct error *error = count_branches(run, "--stream", BURSTS_HAVE_NO_HISTORY, STREAM_DIFF_KEEP);

	if (error)
		return error;
	stream_diff_build(&diff, &run->comparison, run->settings->diff.report.full_paths);
	if (begin_json(run, "diff-streams"))
		render_stream_diff_json(run->json, &diff);
	else
		render_stream_diff(&run->session->output, &diff);
	stream_diff_deinit(&diff);
	return NULL;
}

static struct error *show_listings(struct run_of_diff *run)
{
	const struct diff_settings *settings = run->settings;
	struct listing_diff diff;
	struct error *error = listing_diff_init(&diff, &run->comparison, &settings->listing,
						settings->diff.normalizes, &run->spec);

	if (!error && !(error = comparison_count(&run->comparison, &run->spec)))
		error = listing_diff_build(&diff, settings->function);
	if (!error && begin_json(run, "diff-annotate"))
		render_listing_diff_json(run->json, &diff);
	else if (!error)
		render_listing_diff(&run->session->output, &diff);
	run->session->code_need = NEEDS_ALL_CODE;
	listing_diff_deinit(&diff);
	return error;
}

static struct error *show(struct session *session, const struct diff_settings *settings)
{
	struct json json;
	struct run_of_diff run = { session, settings, .json = settings->is_json ? &json : NULL };

	if (!session->is_quiet)
		meter_start(&session->meter);
	struct error *error = open_inputs(&run);
	if (!error) {
		error = (settings->function			? show_listings
			 : settings->shows_streams		? show_streams
			 : settings->diff.method == DIFF_CYCLES ? show_cycles
								: show_table)(&run);
		for (uint32_t i = 0; i < run.comparison.side_count; i++)
			warn_of_missing_code(&run.inputs[i].code, &run.inputs[i].profile, session->code_need);
	}
	if (!error && settings->is_json)
		session_end_json(session, &json);
	comparison_deinit(&run.comparison);
	for (size_t i = 0; i < settings->recordings.count; i++)
		input_close(&run.inputs[i]);
	free(run.inputs);
	spec_deinit(&run.spec);
	arena_deinit(&run.arena);
	return error;
}

struct error *diff_command(struct session *session, char **words)
{
	struct diff_settings settings = {
		.diff = { .report.slices.from_start = true, .order = 1, .fail_above = -1 }
	};
	const struct option_group groups[] = {
		{ "What to compare", options, &settings },
		{ "Output", output_options, &settings },
		LISTING_GROUPS("With --annotate", settings.listing),
		{ "Input", force_options, session },
		FILTER_GROUP(own_filter_options, session),
		FILTER_GROUP(filter_options, session),
		LAST_GROUPS(session),
	};
	const struct command_line line = {
		"diff",
		"[OPTIONS] [OLD [NEW...]]",
		"Shows what got faster or slower between recordings (perf.data.old and perf.data), and "
		"whether to\n"
		"believe it. Each is read with its own binaries, so the program may have been rebuilt in "
		"between.",
		"  hotlens diff before.data after.data\n"
		"  hotlens diff -s srcline --percent-limit 1\n"
		"  hotlens diff --annotate parse_line before.data after.data\n"
		"  hotlens diff --fail-above 5 --json main.data branch.data\n",
		.groups = groups,
		.names = { "Sort keys", sort_keys_list },
	};
	struct error *error;

	if (session_parse(session, &line, words, &settings.recordings, &error) &&
	    !(error = complete(&settings, session)))
		error = show(session, &settings);
	vec_deinit(&settings.recordings);
	return error;
}
