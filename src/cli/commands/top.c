#include <signal.h>
#include <stdio.h>

#include "analysis/count/live.h"
#include "browser/terminal.h"
#include "cli/browse.h"
#include "cli/commands/commands.h"
#include "cli/options/shared.h"
#include "record/perf/perf.h"
#include "record/perf/pipe.h"
#include "render/text/views.h"
#include "view/cache.h"

#define USUAL_DELAY 2.0
#define SHORTEST_DELAY 0.1
#define CLEAR_SCREEN "\033[H\033[2J"

enum { USUAL_ENTRIES = 20, READ_NANOSECONDS = 50 * 1000 * 1000 };

struct top_settings {
	struct report_options report;
	struct listing_options listing;
	struct listing_style style;
	struct words_given events, command;
	const char *pids, *tids, *user, *cpus, *frequency, *period, *branch_filter, *unwinding, *pages;
	double delay;
	unsigned entries;
	bool is_system_wide, has_chains, has_branches, forgets, is_text, is_browser, hides_kernel, hides_user;
};

#define AT(member) offsetof(struct top_settings, member)

/* Those with a value, and the flags, go to `perf record` under the same name. */
static const struct option recording_options[] = {
	{ 'a', "all-cpus", OPTION_FLAG, AT(is_system_wide), NULL, "the whole machine (the default)" },
	{ 'p', "pid", OPTION_TEXT, AT(pids), "LIST", "these processes" },
	{ 't', "tid", OPTION_TEXT, AT(tids), "LIST", "these threads" },
	{ 'u', "uid", OPTION_TEXT, AT(user), "USER", "the threads of this user" },
	{ 'C', "cpu", OPTION_TEXT, AT(cpus), "LIST", "only these processors" },
	{ 'e', "event", OPTION_LIST, AT(events), "EVENT",
	  "what to sample (cycles, else cpu-clock); may be repeated" },
	{ 'F', "freq", OPTION_TEXT, AT(frequency), "HZ", "samples a second (4000), or max" },
	{ 'c', "count", OPTION_TEXT, AT(period), "N", "a sample every N events" },
	{ 'b', "branch-any", OPTION_FLAG, AT(has_branches), NULL, "record branch stacks" },
	{ 'j', "branch-filter", OPTION_TEXT, AT(branch_filter), "KINDS", "record branches of these kinds" },
	{ 0, "call-graph", OPTION_TEXT, AT(unwinding), "HOW", "record callers by fp, dwarf or lbr" },
	{ 'm', "mmap-pages", OPTION_TEXT, AT(pages), "N", "the size of the kernel's buffers" },
	{ 0 },
};

static const struct option showing_options[] = {
	{ 'd', "delay", OPTION_NUMBER, AT(delay), "SECONDS", "the time between refreshes (2)" },
	{ 'z', "zero", OPTION_FLAG, AT(forgets), NULL,
	  "forget old samples at each refresh, instead of fading them" },
	{ 'g', "call-chains", OPTION_FLAG, AT(has_chains), NULL,
	  "record and show callers, by frame pointers" },
	CHILDREN_OPTION(AT(report.children)),
	SORT_OPTION(AT(report.sort), "dso,sym"),
	COLUMNS_OPTION(AT(report.fields), 0),
	MAX_STACK_OPTION(AT(report.max_stack)),
	SAMPLES_OPTION(AT(report.shows_samples), " too"),
	PERIOD_OPTION(AT(report.shows_period), " too"),
	PERCENT_LIMIT_OPTION(AT(report.percent_limit), "smaller rows"),
	ASM_RAW_OPTION(AT(style.shows_bytes)),
	STDIO_OPTION(AT(is_text)),
	{ 'E', "entries", OPTION_COUNT, AT(entries), "N", "with so many rows (20)" },
	TUI_OPTION(AT(is_browser)),
	{ 'K', "hide_kernel_symbols", OPTION_FLAG, AT(hides_kernel), NULL, "sample only user code" },
	{ 'U', "hide_user_symbols", OPTION_FLAG, AT(hides_user), NULL, "sample only the kernel" },
	{ 0 },
};

static const struct option filters[] = { DSOS_OPTION(0), COMMS_OPTION(0), SYMBOLS_OPTION(0), { 0 } };

static struct error *complete(struct top_settings *settings)
{
	bool has_target = settings->pids || settings->tids || settings->user;

	if (settings->delay < SHORTEST_DELAY)
		return error_usage("-d %g: the shortest delay is %g seconds", settings->delay,
				   SHORTEST_DELAY);
	if (has_target && (settings->is_system_wide || settings->command.count))
		return error_usage("give one thing to watch: -a, a command, or one of -p, -t and -u");
	if (settings->is_text && settings->is_browser)
		return error_usage("give either --stdio or --tui");
	if (settings->hides_kernel && settings->hides_user)
		return error_usage("-K and -U together leave nothing to show");
	settings->is_system_wide |= !has_target && !settings->command.count;
	settings->is_text |= !settings->is_browser && !browse_is_possible();
	settings->report.holds_hint_back = true; /* each refresh would warn anew */
	if (!settings->report.sort)
		settings->report.sort = settings->has_branches || settings->branch_filter
						? "dso_from,symbol_from,symbol_to"
						: "dso,sym";
	return settings->is_browser ? terminal_check() : NULL;
}

static struct error *start_perf(struct perf_pipe *perf, const struct top_settings *settings)
{
	struct words_given words = { 0 };
	struct arena arena = { 0 };

	for (const struct option *option = recording_options; option->name; option++) {
		const void *value = (const char *)settings + option->offset;

		if (option->kind == OPTION_FLAG && *(const bool *)value)
			vec_push(&words, arena_printf(&arena, "--%s", option->name));
		else if (option->kind == OPTION_TEXT && *(const char *const *)value)
			vec_push(&words,
				 arena_printf(&arena, "--%s=%s", option->name, *(const char *const *)value));
	}
	vec_for_each (event, &settings->events)
		vec_push(&words, arena_printf(&arena, "--event=%s", *event));
	if (settings->hides_kernel || settings->hides_user)
		vec_push(&words, settings->hides_kernel ? "--all-user" : "--all-kernel");
	if (settings->has_chains)
		vec_push(&words, "-g");
	if ((settings->has_chains || settings->unwinding) && perf_refuses_kernel_chains())
		vec_push(&words, "--user-callchains");
	/* Following BPF programs takes a side thread, which perf waits a whole second for at its end. */
	if (!settings->is_system_wide)
		vec_push(&words, "--no-bpf-event");
	vec_push(&words, "--");
	vec_for_each (word, &settings->command)
		vec_push(&words, *word);
	vec_push(&words, NULL);
	struct error *error = perf_pipe_start(perf, words.items, !settings->is_text);
	vec_deinit(&words);
	arena_deinit(&arena);
	return error;
}

/* False if a signal says to stop first. */
static bool wait_and_refresh(struct view_cache *views, struct live *live, bool forgets, const sigset_t *stops)
{
	while (!live_read(live))
		if (sigtimedwait(stops, NULL, &(struct timespec){ .tv_nsec = READ_NANOSECONDS }) > 0)
			return false;
	live_refresh(live, forgets);
	view_cache_take_profile(views, live->profile);
	return true;
}

static bool print_table(struct session *session, const struct report *report, size_t entries)
{
	struct grid_style style = { .is_quiet = session->is_quiet,
				    .uses_colour = session->output.uses_colour };
	struct report top = *report;
	size_t left_out = 0;

	top.tables = (__typeof__(top.tables)){ 0 };
	vec_for_each (table, &report->tables) {
		vec_push(&top.tables, *table);
		vec_last(&top.tables)->rows.count = MIN(table->rows.count, entries);
		left_out += table->rows.count - MIN(table->rows.count, entries);
	}
	if (session->output.is_terminal && session->output.uses_colour)
		buffer_text(&session->output.text, CLEAR_SCREEN);
	render_report(&session->output, &top, &style);
	vec_deinit(&top.tables);
	if (!report->tables.count && !session->is_quiet)
		buffer_text(&session->output.text, "# No samples\n");
	if (left_out && !session->is_quiet)
		buffer_printf(&session->output.text, "# Rows beyond -E %zu, not shown: %zu\n", entries,
			      left_out);
	return output_flush(&session->output);
}

/* The signals are held, so that the warnings are still told. */
static void print_tables(struct session *session, struct view_cache *views, struct live *live,
			 const struct top_settings *settings)
{
	sigset_t stops, before;

	sigemptyset(&stops);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	sigprocmask(SIG_BLOCK, &stops, &before);
	while (print_table(session, view_cache_report(views), settings->entries) &&
	       !live->source->has_ended && wait_and_refresh(views, live, settings->forgets, &stops))
		continue;
	sigprocmask(SIG_SETMASK, &before, NULL);
}

/* `*is_barren` tells that perf may have something to say: it ended without a single sample. */
static struct error *watch(struct session *session, const struct top_settings *settings,
			   struct view_cache *views, bool *is_barren)
{
	struct input *input = &session->input;
	struct error *error = NULL;
	struct live live;
	sigset_t none;

	sigemptyset(&none);
	live_init(&live, &input->profile, &input->file.source, &input->code, &views->spec, settings->delay);
	views->background.is_live = true;
	wait_and_refresh(views, &live, settings->forgets, &none);
	*is_barren = live.source->has_ended && !input_info(input)->counts.by_type[RECORD_SAMPLE];
	if (*is_barren)
		warn_if_empty(&input->code, &input->profile);
	else if (settings->is_text)
		print_tables(session, views, &live, settings);
	else
		error = browse_live(
			session, views, &live,
			&(struct browse_request){ .style = &settings->style, .forgets = settings->forgets });
	struct error *unread = live_finish(&live);
	if (error)
		error_destroy(unread);
	return error ? error : unread;
}

static struct error *run(struct session *session, const struct top_settings *settings)
{
	struct buffer messages = { 0 };
	struct view_cache views;
	struct perf_pipe perf;
	struct error *error = start_perf(&perf, settings);

	if (error)
		return error;
	session->request.files.input = "the recording";
	session->has_input = true;
	error = input_open_live(&session->input, perf.recording, &session->request);
	bool is_barren = error && !session->input.file.first.header.events.count;
	if (!error) {
		if (!(error = view_cache_init(&views, &session->input.code, input_info(&session->input),
					      &settings->report, &settings->listing)))
			error = watch(session, settings, &views, &is_barren);
		view_cache_deinit(&views);
	}
	int code = perf_pipe_stop(&perf, &messages);
	fwrite(buffer_string(&messages), 1, messages.size, stderr);
	buffer_deinit(&messages);
	if (!is_barren || !code)
		return error;
	error_destroy(error);
	return error_create("`perf record` took no samples, and ended with code %d. Its reason is above",
			    code);
}

struct error *top_command(struct session *session, char **words)
{
	struct top_settings settings = { .delay = USUAL_DELAY, .entries = USUAL_ENTRIES };
	const struct option_group groups[] = {
		{ "What to record", recording_options, &settings },
		{ "What to show", showing_options, &settings },
		LISTING_GROUPS("What to show", settings.listing),
		FILTER_GROUP(filters, session),
		LAST_GROUPS(session),
	};
	const struct command_line line = {
		"top",
		"[OPTIONS] [-- COMMAND...]",
		"Shows a live profile, in which old samples fade. Functions and structs open as in the "
		"browser.",
		"  hotlens top\n"
		"  hotlens top -p 1234 -g\n"
		"  hotlens top --stdio -d 5 -- ./program\n",
		.groups = groups,
		.names = { "Sort keys", sort_keys_list },
		.stops_at_operand = true,
	};
	struct error *error;

	/* A pager would wait for the end. */
	session->has_no_pager = true;
	if (session_parse(session, &line, words, &settings.command, &error) && !(error = complete(&settings)))
		error = run(session, &settings);
	vec_deinit(&settings.events);
	vec_deinit(&settings.command);
	return error;
}
