#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/diffing.h"
#include "cli/turns.h"

#define SEPARATOR ":::"

/* Without --runs, the runs are judged when there are this many, and again whenever they have doubled. */
enum { FIRST_LOOK = 5 };
enum { USUAL_MOST_RUNS = 40, USUAL_MOST_SECONDS = 120 };

struct compare_settings {
	struct turn_options turns;
	struct call_graph_options call_graph;
	struct diff_settings diff;
	unsigned runs, most_runs, warm_ups;
	double most_seconds; /* negative if not given */
};

#define AT(member) offsetof(struct compare_settings, member)

static const struct option options[] = {
	{ 0, "runs", OPTION_COUNT, AT(runs), "N", "runs of each command (until the answer is clear)" },
	{ 0, "max-runs", OPTION_COUNT, AT(most_runs), "N", "without --runs, stop at this many (40)" },
	{ 0, "max-time", OPTION_NUMBER, AT(most_seconds), "SECONDS",
	  "without --runs, stop after this long and five runs (120)" },
	{ 0, "warmup", OPTION_COUNT, AT(warm_ups), "N",
	  "runs of each that come first, and do not count (1)" },
	{ 0, "keep", OPTION_TEXT, AT(turns.keep), "FOLDER",
	  "keep the recordings, in FOLDER/old and FOLDER/new" },
	{ 0, "ignore-failure", OPTION_FLAG, AT(turns.ignores_failure), NULL,
	  "go on whatever the exit codes are" },
	{ 0, "show-output", OPTION_FLAG, AT(turns.shows_output), NULL,
	  "show what the commands print, on standard error" },
	FREQUENCY_OPTION(0, AT(turns.frequency)),
	CALL_GRAPH_OPTIONS(AT(call_graph)),
	SAMPLER_OPTION(AT(turns.sampler)),
	{ 0 },
};

struct comparing {
	struct session *session;
	struct compare_settings *settings;
	struct turns turns;
	struct run_figures figures;
	struct arena arena;
};

/* Ends each command with NULL, the first in place of the separator. */
static struct error *split_commands(struct words_given *words, const char *const *commands[SIDES])
{
	size_t count = words->count, separators = 0, at = 0;

	vec_push(words, NULL);
	for (size_t i = 0; i < count; i++) {
		if (text_equal(words->items[i], SEPARATOR)) {
			separators++;
			at = i;
		}
	}
	if (separators != 1 || !at || at == count - 1)
		return error_usage("name two commands, with one " SEPARATOR
				   " between them: hotlens compare -- "
				   "./old input " SEPARATOR " ./new input");
	words->items[at] = NULL;
	commands[OLD] = words->items;
	commands[NEW] = words->items + at + 1;
	return NULL;
}

static const char *command_text(const char *const *command, struct arena *arena)
{
	struct buffer text = { 0 };

	for (const char *const *word = command; *word; word++)
		buffer_printf(&text, **word && !strchr(*word, ' ') ? "%s%s" : "%s'%s'",
			      word == command ? "" : " ", *word);

	const char *copy = arena_strdup(arena, buffer_string(&text));
	buffer_deinit(&text);
	return copy;
}

static struct error *complete(struct compare_settings *settings, const struct session *session)
{
	struct error *error;

	if (settings->runs != RUNS_NOT_GIVEN) {
		if (settings->most_runs != RUNS_NOT_GIVEN || settings->most_seconds >= 0)
			return error_usage(
				"--runs does not go with --max-runs or --max-time. Leave one of them out");
		settings->turns.most_runs = settings->runs;
		error = recording_check_runs("--runs", settings->runs, 1);
	} else {
		settings->turns.most_runs =
			settings->most_runs == RUNS_NOT_GIVEN ? USUAL_MOST_RUNS : settings->most_runs;
		settings->most_seconds =
			settings->most_seconds < 0 ? USUAL_MOST_SECONDS : settings->most_seconds;
		error = recording_check_runs("--max-runs", settings->turns.most_runs, FIRST_LOOK);
	}
	if (!error)
		error = recording_check_runs("--warmup", settings->warm_ups, 0);
	settings->turns.wants_waits = session->request.files.wall == CHOICE_YES;
	settings->call_graph.by_frame_pointers |=
		settings->diff.diff.report.children == CHOICE_YES && !settings->turns.wants_waits;
	if (!error)
		error = recording_choose_call_graph(&settings->call_graph, &settings->turns.call_graph);
	return error ? error : diff_settings_complete(&settings->diff, SIDES, session);
}

static struct error *show(struct comparing *comparing, bool *is_clear)
{
	const struct turns *turns = &comparing->turns;
	struct diff_settings settings = comparing->settings->diff;

	run_figures_compare(&comparing->figures, (const struct child_usage *const *)turns->usages,
			    turns->count);
	settings.diff.figures = &comparing->figures;
	settings.recordings = (struct words_given){ (const char **)turns->paths, .count = SIDES };
	for (int side = OLD; side < SIDES; side++)
		settings.commands[side] =
			command_text(comparing->settings->turns.commands[side], &comparing->arena);
	return diff_show(comparing->session, &settings, is_clear);
}

enum look_result { LOOK_UNCLEAR, LOOK_CLEAR, LOOK_FAILED };

/*
 * Makes the diff of the runs so far, unseen. A child does that: a command's peak memory starts at that of the
 * process which forked it, so hotlens must stay small.
 */
static enum look_result look(struct comparing *comparing)
{
	pid_t child = fork();

	if (child == 0) {
		bool is_clear = false;

		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		output_forgo_pager(&comparing->session->output);
		comparing->session->is_quiet = true;
		_exit(show(comparing, &is_clear) ? LOOK_FAILED : is_clear ? LOOK_CLEAR : LOOK_UNCLEAR);
	}
	int code = child < 0 ? LOOK_UNCLEAR : child_wait(child);
	return MIN(code, LOOK_FAILED);
}

static void tell_of_run(const struct comparing *comparing)
{
	const struct turns *turns = &comparing->turns;

	recording_tell(comparing->session, "run %u of %s%u: old %.3f s, new %.3f s", turns->count,
		       comparing->settings->runs == RUNS_NOT_GIVEN ? "at most " : "",
		       comparing->settings->turns.most_runs,
		       (double)turns->usages[OLD][turns->count - 1].wall_time / SECOND,
		       (double)turns->usages[NEW][turns->count - 1].wall_time / SECOND);
}

/*
 * Each look at the runs is a chance of a false alarm, so the looks that there may be share the risk equally.
 * One at the limit of time takes the place of the next.
 */
static struct error *take_turns(struct comparing *comparing)
{
	const struct compare_settings *settings = comparing->settings;
	struct turns *turns = &comparing->turns;
	unsigned most = settings->turns.most_runs,
		 next_look = settings->runs == RUNS_NOT_GIVEN ? FIRST_LOOK : UINT_MAX;
	uint64_t start = clock_now();
	struct error *error;

	comparing->figures.looks = 1;
	for (unsigned runs = next_look; runs < most; runs *= 2)
		comparing->figures.looks++;
	while (!(error = turns_take(turns, false)) && !turns->signal) {
		bool is_late = (double)(clock_now() - start) / SECOND >= settings->most_seconds;

		tell_of_run(comparing);
		if (turns->count == settings->runs)
			break;
		/* A wrong option, such as a sort key, should not cost all the runs. */
		if (turns->count == 1 && look(comparing) == LOOK_FAILED)
			break;
		bool is_last = next_look != UINT_MAX && turns->count >= FIRST_LOOK &&
			       (is_late || turns->count == most);
		if (turns->count != next_look && !is_last)
			continue;
		next_look *= 2;
		if (look(comparing) != LOOK_UNCLEAR) {
			comparing->figures.ending = arena_printf(
				&comparing->arena, "The answer was clear after %u runs.", turns->count);
			break;
		}
		if (is_last) {
			comparing->figures.ending = arena_printf(
				&comparing->arena, "The answer is not clear after %u runs. %s allows more.",
				turns->count, turns->count == most ? "--max-runs" : "--max-time");
			break;
		}
	}
	return error;
}

static struct error *run_and_show(struct comparing *comparing)
{
	struct session *session = comparing->session;
	struct turns *turns = &comparing->turns;
	struct error *error = NULL;

	if (comparing->settings->warm_ups)
		recording_tell(session, "warming up");
	for (unsigned i = 0; i < comparing->settings->warm_ups && !error; i++)
		error = turns_take(turns, true);
	if (error || (error = take_turns(comparing)))
		return error;
	if (turns->count && !(error = turns_keep(turns)))
		error = show(comparing, NULL);
	if (turns->signal) {
		warnings_add(&session->warnings,
			     "a signal stopped the comparison after %u run%s of each command", turns->count,
			     plural(turns->count));
		session->exit_code = CHILD_SIGNALLED + turns->signal;
	}
	return error;
}

struct error *compare_command(struct session *session, char **words)
{
	struct compare_settings settings = { .diff = DIFF_DEFAULTS,
					     .runs = RUNS_NOT_GIVEN,
					     .most_runs = RUNS_NOT_GIVEN,
					     .warm_ups = 1,
					     .most_seconds = -1 };
	const struct option_group groups[] = { { "Running", options, &settings },
					       DIFF_GROUPS(settings.diff, session) };
	const struct command_line line = {
		"compare",
		"[OPTIONS] [--] OLD [ARGUMENT...] " SEPARATOR " NEW [ARGUMENT...]",
		"Runs two commands in turns, and shows what got faster or slower, and whether to believe it.",
		"  hotlens compare -- ./old input.txt ::: ./new input.txt\n"
		"  hotlens compare --runs 10 --keep runs -s srcline -- ./program ::: ./program --fast\n"
		"  hotlens compare --fail-above 5 --format markdown -- main/bench ::: branch/bench\n",
		groups,
		.stops_at_operand = true,
		.names = { "Sort keys", sort_keys_list },
	};
	struct comparing comparing = { session, .settings = &settings };
	struct words_given commands = { 0 };
	struct error *error;

	if (session_parse(session, &line, words, &commands, &error) &&
	    !(error = split_commands(&commands, settings.turns.commands)) &&
	    !(error = complete(&settings, session))) {
		if (!(error = turns_open(&comparing.turns, session, &settings.turns)))
			error = run_and_show(&comparing);
		turns_close(&comparing.turns);
	}
	arena_deinit(&comparing.arena);
	vec_deinit(&commands);
	return error;
}
