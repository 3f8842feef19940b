#include "cli/diffing.h"

#include "render/json/documents.h"

enum { STATUS_UNDECIDED = 1, STATUS_REGRESSED = 3 };

#define AT(member) offsetof(struct diff_settings, member)

const struct option diff_options[] = {
	SORT_OPTION(AT(diff.report.sort), "dso,sym"),
	TIME_QUANTUM_OPTION(AT(diff.report.slices.quantum)),
	{ 'c', "compute", OPTION_TEXT, AT(method), "HOW",
	  "change (the default): absolute costs, with intervals;\n"
	  "perf's delta, delta-abs, ratio or wdiff:OLD,NEW;\n"
	  "or cycles, for the blocks of branch recordings" },
	{ 0, "children", OPTION_CHOICE, AT(diff.report.children), NULL,
	  "add what a row's callees cost (no)" },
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

const struct option diff_output_options[] = {
	STDIO_OPTION(AT(is_text)),
	JSON_OPTION(AT(is_json)),
	{ 0, "format", OPTION_WORD, AT(format), "text|json|markdown",
	  "markdown is a short table for a pull request" },
	{ 'p', "period", OPTION_FLAG, AT(style.shows_period), NULL, "add the sums of the periods" },
	{ 'F', "formula", OPTION_FLAG, AT(style.shows_formula), NULL, "add the computation" },
	SEPARATOR_OPTION(AT(style.grid.separator)),
	FULL_PATHS_OPTION(AT(diff.report.full_paths)),
	{ 0 },
};

/* perf diff gives -c and -C other meanings than its other commands do. */
const struct option diff_filter_options[] = { COMMS_OPTION('C'),
					      CPU_OPTION(0),
					      TIME_OPTION(";\na colon parts one recording's from the next's"),
					      { 0 } };

struct misfit {
	bool is_wrong;
	const char *option;
};

static struct error *first_misfit(const struct misfit *misfits, size_t count, const char *chosen)
{
	array_for_each (misfit, misfits, count)
		if (misfit->is_wrong)
			return error_usage("%s does not go with %s. Leave one of them out", misfit->option,
					   chosen);
	return NULL;
}

static struct error *check_markdown(const struct diff_settings *settings, size_t recordings)
{
	const struct misfit misfits[] = {
		{ settings->is_json, "--json" },
		{ settings->diff.method != DIFF_CHANGE, "-c" },
		{ recordings > 2, "a third recording" },
		{ settings->style.grid.separator, "-t" },
		{ settings->style.shows_period, "--period" },
		{ settings->style.shows_formula, "--formula" },
	};

	return first_misfit(misfits, ARRAY_SIZE(misfits), "--format markdown");
}

static struct error *check_view(const struct diff_settings *settings, size_t recordings)
{
	const struct diff_options *diff = &settings->diff;
	bool is_paired = settings->function || settings->shows_streams,
	     is_cycles = diff->method == DIFF_CYCLES;
	const char *view = settings->function	     ? "--annotate"
			   : settings->shows_streams ? "--stream"
						     : "-c cycles";
	const struct misfit misfits[] = {
		{ settings->function && settings->shows_streams, "--stream" },
		{ is_paired && settings->method, "-c" },
		{ is_paired && recordings > 2, "a third recording" },
		{ is_paired && settings->style.grid.separator, "-t" },
		{ is_paired && diff->only_baseline, "-b" },
		{ is_paired && diff->percent_limit > 0, "--percent-limit" },
		{ !settings->function && diff->normalizes, "--normalize" },
		{ diff->report.sort, "--sort" },
		{ diff->report.children == CHOICE_YES, "--children" },
		{ diff->report.percentage, "--percentage" },
		{ diff->order != 1, "--order" },
		{ diff->fail_above >= 0, "--fail-above" },
		{ settings->style.shows_period, "--period" },
		{ settings->style.shows_formula, "--formula" },
		{ settings->format == FORMAT_MARKDOWN, "--format markdown" },
	};

	struct error *error =
		is_paired || is_cycles ? first_misfit(misfits, ARRAY_SIZE(misfits), view) : NULL;
	if (error)
		return error;
	if (settings->shows_spread && !is_cycles)
		return error_usage("--cycles-hist needs -c cycles");
	if (diff->normalizes && diff->method != DIFF_CHANGE)
		return error_usage("--normalize does not go with perf's methods. Leave out -c");
	return NULL;
}

struct error *diff_settings_complete(struct diff_settings *settings, size_t recordings,
				     const struct session *session)
{
	struct error *error;

	if (settings->diff.order >= recordings)
		return error_usage("-o %u: with %zu recordings, write at most %zu", settings->diff.order,
				   recordings, recordings - 1);
	if ((error = diff_method_parse(settings->method, &settings->diff)) ||
	    (error = grid_style_check(&settings->style.grid)))
		return error;
	settings->style.grid.is_quiet = session->is_quiet;
	settings->style.grid.uses_colour = session->output.uses_colour;
	settings->listing.skid = settings->diff.report.skid;
	settings->listing.full_paths = settings->diff.report.full_paths;
	if ((error = check_view(settings, recordings)))
		return error;
	if (settings->format == FORMAT_MARKDOWN)
		return check_markdown(settings, recordings);
	settings->is_json |= settings->format == FORMAT_JSON;
	settings->diff.report.full_names = settings->is_json;
	return NULL;
}

/* One run of the command. `json` is NULL for text. */
struct run_of_diff {
	struct session *session;
	const struct diff_settings *settings;
	struct input *inputs; /* one for each recording */
	struct comparison comparison;
	struct profile_spec spec;
	struct json *json;
	bool is_clear;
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

/* Elapsed time is compared unasked only if every recording is of `run --wall`. */
static struct error *agree_on_wall(struct run_of_diff *run, size_t count)
{
	struct error *error = NULL;
	bool has_plain = false;

	array_for_each (input, run->inputs, count)
		has_plain |= !input_info(input)->header->wall;
	array_for_each (input, run->inputs, has_plain ? count : 0) {
		struct input_request own = run->session->request;

		if (error || !input_info(input)->header->wall)
			continue;
		own.files = input->file.options;
		own.files.search = run->session->request.files.search;
		own.files.wall = CHOICE_NO;
		input_close(input);
		error = input_open(input, &own);
		input->code.keeps_functions = true;
	}
	return error;
}

static struct error *open_inputs(struct run_of_diff *run)
{
	const struct words_given *paths = &run->settings->recordings;
	struct side *sides = xcalloc(paths->count, sizeof *sides);
	struct error *error = NULL;

	session_note_keys(run->session, run->settings->diff.report.sort);
	run->inputs = xcalloc(paths->count, sizeof *run->inputs);
	for (size_t i = 0; i < paths->count; i++) {
		struct input_request own = run->session->request;
		struct input *input = &run->inputs[i];

		own.files.input = paths->items[i];
		if (!error && !(error = times_of(&run->arena, own.files.filter.times, i, paths->count,
						 &own.files.filter.times)))
			error = input_open(input, &own);
		input->code.keeps_functions = true;
		sides[i] = (struct side){ &input->file.source, &input->code, .profile = &input->profile,
					  .command = i < SIDES ? run->settings->commands[i] : NULL };
	}
	if (!error)
		error = agree_on_wall(run, paths->count);
	comparison_init(&run->comparison, sides, paths->count);
	run->comparison.may_be_empty = run->settings->diff.figures;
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

/* Writes what comes before any view, and returns whether that is to be JSON. */
static bool begin_output(struct run_of_diff *run, const char *kind)
{
	const struct run_figures *figures = run->settings->diff.figures;

	if (run->json) {
		session_begin_json(run->session, run->json, kind);
		render_recordings_json(run->json, &run->comparison);
		if (figures)
			render_run_figures_json(run->json, figures, run->is_clear);
	} else if (figures && !run->session->is_quiet && run->settings->format == FORMAT_TEXT) {
		render_run_figures(&run->session->output.text, figures);
	}
	return run->json;
}

static void set_exit_code(struct session *session, const struct diff *diff)
{
	double limit = diff->options->fail_above;

	if (diff->regressions) {
		session->exit_code = STATUS_REGRESSED;
		warnings_add(&session->warnings, "%zu of the costs rose by more than %g%%, beyond doubt.",
			     diff->regressions, limit);
	} else if (diff->doubt) {
		session->exit_code = STATUS_UNDECIDED;
		warnings_add(&session->warnings,
			     "--fail-above cannot pass: %s, so a rise cannot be ruled out. Record it again.",
			     diff->doubt);
	} else if (diff->suspects) {
		warnings_add(&session->warnings,
			     "%zu of the costs look more than %g%% higher, which these runs cannot tell from "
			     "noise. "
			     "More runs can, as `hotlens compare` makes them.",
			     diff->suspects, limit);
	}
}

static struct error *show_table(struct run_of_diff *run)
{
	struct session *session = run->session;
	struct diff diff;
	struct error *error = diff_init(&diff, &run->comparison, &run->settings->diff, &run->spec);

	if (!error && !(error = comparison_count(&run->comparison, &run->spec))) {
		diff_build(&diff);
		run->is_clear = diff.options->fail_above < 0 ? run->is_clear : diff_gate_is_clear(&diff);
		if (begin_output(run, "diff"))
			render_diff_json(run->json, &session->output, &diff);
		else if (run->settings->format == FORMAT_MARKDOWN)
			render_diff_markdown(&session->output.text, &diff);
		else
			render_diff(&session->output, &diff, &run->settings->style);
		set_exit_code(session, &diff);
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
	if (!error && begin_output(run, "diff-cycles"))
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
	if (begin_output(run, "diff-streams"))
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
	if (!error && begin_output(run, "diff-annotate"))
		render_listing_diff_json(run->json, &diff);
	else if (!error)
		render_listing_diff(&run->session->output, &diff);
	run->session->code_need = NEEDS_ALL_CODE;
	listing_diff_deinit(&diff);
	return error;
}

struct error *diff_show(struct session *session, const struct diff_settings *settings, bool *is_clear)
{
	struct json json;
	struct run_of_diff run = { session, settings, .json = settings->is_json ? &json : NULL };

	run.is_clear = settings->diff.figures && run_figures_are_clear(settings->diff.figures);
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
	if (is_clear)
		*is_clear = run.is_clear;
	comparison_deinit(&run.comparison);
	for (size_t i = 0; i < settings->recordings.count; i++)
		input_close(&run.inputs[i]);
	free(run.inputs);
	spec_deinit(&run.spec);
	arena_deinit(&run.arena);
	return error;
}
