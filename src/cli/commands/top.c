#include <signal.h>
#include <stdio.h>

#include "analysis/count/live.h"
#include "browser/terminal.h"
#include "cli/browse.h"
#include "cli/commands/commands.h"
#include "cli/options/rows.h"
#include "cli/options/shared.h"
#include "cli/top_recording.h"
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
	struct top_recording recording;
	struct grid_style grid;
	const char *function; /* to annotate */
	double delay;
	unsigned entries;
	bool forgets, is_text, is_browser, lists_symbols;
};

#define AT(member) offsetof(struct top_settings, member)

static const struct option showing_options[] = {
	{ 'd', "delay", OPTION_NUMBER, AT(delay), "SECONDS", "the time between refreshes (2)" },
	{ 'z', "zero", OPTION_FLAG, AT(forgets), NULL,
	  "forget old samples at each refresh, instead of fading them" },
	SORT_OPTION(AT(report.sort), "dso,sym"),
	COLUMNS_OPTION(AT(report.fields), 0),
	{ 'f', "count-filter", OPTION_COUNT, AT(report.least_samples), "N",
	  "leave out rows with fewer samples" },
	{ 0, "sym-annotate", OPTION_TEXT, AT(function), "NAME",
	  "list this function's code, once it has samples" },
	SOURCE_OPTION(AT(listing.without_source)),
	ASM_RAW_OPTION(AT(style.shows_bytes)),
	STDIO_OPTION(AT(is_text)),
	{ 'E', "entries", OPTION_COUNT, AT(entries), "N", "with so many rows (20)" },
	WIDTHS_OPTION(AT(grid.widths)),
	TUI_OPTION(AT(is_browser)),
	{ 'D', "dump-symtab", OPTION_FLAG, AT(lists_symbols), NULL,
	  "at the end, list the sampled binaries' symbols on stderr" },
	{ 0 },
};

static const struct option filters[] = { DSOS_OPTION(0), COMMS_OPTION(0), SYMBOLS_OPTION(0), { 0 } };

static struct error *complete(struct session *session, struct top_settings *settings)
{
	struct top_recording *recording = &settings->recording;
	struct report_options *report = &settings->report;
	struct error *error;

	if (settings->delay < SHORTEST_DELAY)
		return error_usage("-d %g: the shortest delay is %g seconds", settings->delay,
				   SHORTEST_DELAY);
	if (settings->is_text && settings->is_browser &&
	    perfconfig_choice(&session->config, "tui.top") != CHOICE_NO)
		return error_usage("give either --stdio or --tui");
	settings->is_text &= !settings->is_browser;
	configured_costs(&session->config, &settings->style);
	if ((error = top_recording_complete(recording)) || (error = grid_style_check(&settings->grid)) ||
	    (recording->graph &&
	     (error = chain_options_parse(&(struct chain_options){ 0 }, recording->graph))))
		return error;
	settings->is_text |= !settings->is_browser && (settings->grid.widths || !browse_is_possible());
	settings->grid.is_quiet = session->is_quiet;
	settings->grid.uses_colour = session->output.uses_colour;
	report->holds_hint_back = true; /* each refresh would warn anew */
	if (recording->has_chains && !recording->unwinding)
		recording->unwinding = configured_top_unwinding(&session->config);
	report->call_graph = recording->graph;
	report->configured_call_graph = configured_call_graph(&session->config);
	recording->has_branches |= report->with_history && !recording->branch_filter;
	if (!report->sort && !report->with_history)
		report->sort = recording->has_branches || recording->branch_filter
				       ? "dso_from,symbol_from,symbol_to"
				       : "dso,sym";
	return settings->is_browser ? terminal_check() : NULL;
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

static void print_table(struct session *session, const struct report *report,
			const struct top_settings *settings)
{
	size_t entries = settings->entries, left_out = 0;
	struct report top = *report;

	top.tables = (__typeof__(top.tables)){ 0 };
	vec_for_each (table, &report->tables) {
		vec_push(&top.tables, *table);
		vec_last(&top.tables)->rows.count = MIN(table->rows.count, entries);
		left_out += table->rows.count - MIN(table->rows.count, entries);
	}
	render_report(&session->output, &top, &settings->grid);
	vec_deinit(&top.tables);
	if (!report->tables.count && !session->is_quiet)
		buffer_text(&session->output.text, "# No samples\n");
	if (left_out && !session->is_quiet)
		buffer_printf(&session->output.text, "# Rows beyond -E %zu, not shown: %zu\n", entries,
			      left_out);
}

/* Returns whether it has samples, and else says why there is no listing. */
static bool print_listing(struct session *session, struct view_cache *views,
			  const struct top_settings *settings)
{
	struct lister *lister = view_cache_lister(views);
	struct selection selection;
	struct error *error = selection_make(&selection, lister, &settings->function, 1, 0);
	bool is_listed = !error;

	if (is_listed)
		render_listings(&session->output, lister, &selection,
				(struct row_options){ .without_source = settings->listing.without_source },
				&settings->style);
	else if (!session->is_quiet)
		print_line(&session->output.text, "# --sym-annotate: %s", error->message);
	error_destroy(error);
	vec_deinit(&selection.functions);
	return is_listed;
}

static bool print_refresh(struct session *session, struct view_cache *views,
			  const struct top_settings *settings)
{
	if (session->output.is_terminal && session->output.uses_colour)
		buffer_text(&session->output.text, CLEAR_SCREEN);
	if (!settings->function || !print_listing(session, views, settings))
		print_table(session, view_cache_report(views), settings);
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
	while (print_refresh(session, views, settings) && !live->source->has_ended &&
	       wait_and_refresh(views, live, settings->forgets, &stops))
		continue;
	sigprocmask(SIG_SETMASK, &before, NULL);
}

static void list_symbols(struct input *input)
{
	struct buffer text = { 0 };

	render_symbol_tables(&text, &input->code, &input->profile);
	fwrite(buffer_string(&text), 1, text.size, stderr);
	buffer_deinit(&text);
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
		error = browse_live(session, views, &live,
				    &(struct browse_request){ .listing = &settings->listing,
							      .style = &settings->style,
							      .functions = &settings->function,
							      .function_count = settings->function != NULL,
							      .forgets = settings->forgets });
	if (settings->lists_symbols)
		list_symbols(input);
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
	struct error *error = top_recording_start(&settings->recording, &perf, !settings->is_text);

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
		{ "What to record", top_recording_options, &settings.recording },
		{ "What to show", showing_options, &settings },
		{ "What to show", table_options, &settings.report },
		LISTING_GROUPS("What to show", settings.listing),
		{ "What to show", stitch_options, &session->request.files },
		FILTER_GROUP(filters, session),
		FILTER_GROUP(switch_options, session),
		{ "Finding code", force_options, session },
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
		.names = { "Sort keys", columns_list },
		.stops_at_operand = true,
	};
	struct error *error;

	/* A pager would wait for the end. */
	session->has_no_pager = true;
	if (session_parse(session, &line, words, &settings.recording.command, &error) &&
	    !(error = complete(session, &settings)))
		error = run(session, &settings);
	top_recording_deinit(&settings.recording);
	return error;
}
