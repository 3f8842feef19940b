#include "cli/browse.h"

#include "analysis/count/live.h"
#include "base/io/atomic_file.h"
#include "browser/listing/page.h"
#include "browser/report/page.h"
#include "browser/types/type_page.h"
#include "cli/findings.h"
#include "cli/layout_advice.h"
#include "cli/rereading.h"
#include "render/text/views.h"
#include "view/listing/selection.h"

/* In bytes. Quitting waits for a second reading, so a larger recording gets one only if the user asks. */
enum { LARGEST_REREAD_UNASKED = 1 << 29 };

bool browse_is_possible(void)
{
	struct error *error = terminal_check();
	bool is_possible = !error;

	error_destroy(error);
	return is_possible;
}

static uint32_t first_sampled_event(const struct profile *profile)
{
	for (uint32_t event = 0; event < profile->event_count; event++)
		if (profile->events[event].total.samples)
			return event;
	return 0;
}

static struct listing_settings listing_settings_of(const struct browse_request *request)
{
	struct listing_settings settings = { .folds_cold = request->folds_cold };

	if (request->style)
		settings.style = *request->style;
	settings.style.has_labels = true;
	settings.hides_source = request->listing && request->listing->without_source;
	settings.style.hides_types = !(request->listing && request->listing->with_types);
	settings.style.hides_extremes = true;
	settings.style.by_source = false;
	return settings;
}

static void configure(struct browser *browser, const struct perfconfig *config)
{
	struct listing_settings *listing = &browser->listing;
	struct listing_style margin = { 0 };
	struct palette palette;

	/* The browser has a key for each of these. */
	configured_margin(config, &margin);
	listing->style.has_labels = !margin.shows_addresses;
	listing->style.shows_addresses = false;
	listing->style.labels = margin.labels == LABELS_ON_CALLS ? LABELS_ON_CALLS : LABELS_ON_TARGETS;
	listing->style.shows_places |= margin.line_numbers == CHOICE_YES;
	listing->shows_offsets = margin.labels == LABELS_ON_ALL;
	listing->shows_jump_counts = margin.counts_jumps;
	listing->hides_arrows = perfconfig_choice(config, "annotate.jump_arrows") == CHOICE_NO;
	configured_costs(config, &listing->style);
	browser->hides_headings = perfconfig_choice(config, "ui.show-headers") == CHOICE_NO;
	configured_palette(config, &palette);
	terminal_paint(&browser->terminal, &palette);
}

/* Of several functions the hottest is on top, and closing it shows the next. */
static void open_functions(struct browser *browser, const struct selection *selection, bool opens_all)
{
	enum { MOST_OPENED = 8 };
	const struct chosen *first = selection->functions.items;
	size_t count = 0;

	while (count < MIN(selection->functions.count, opens_all ? MOST_OPENED : 1) &&
	       first[count].events.events == first->events.events)
		count++;
	if (count)
		browser->event = first->events.events[first->column]->index;
	for (size_t i = count; i--;)
		listing_page_open_inlined(browser,
					  (struct resolved_address){ first[i].image, first[i].symbol, 0 },
					  first[i].only_inlined);
}

/* The context of the browser's host. */
struct browsing {
	struct session *session;
	struct view_cache *views;
	struct live *live; /* may be NULL */
	struct second_reading findings;
	bool has_findings; /* they were sought, at least */
	const struct sample_selection *selection;
	struct input *selected, *counted; /* the one that is shown, and the next; either may be NULL */
};

static struct error *save(void *context, const char *path, const struct buffer *text)
{
	const struct browsing *browsing = context;
	struct input_files inputs = { 0 };
	struct atomic_file file;
	struct error *error = atomic_file_open(&file, path);

	if (error)
		return error;
	input_list_files(&browsing->session->input, &inputs);
	if (browsing->views->lister.causes.known)
		input_list_files(&browsing->findings.input, &inputs);
	atomic_file_limit_mode(&file, &inputs);
	input_files_deinit(&inputs);
	/* A live profile has no file to go by. */
	if (browsing->live)
		file.mode &= S_IRWXU;
	return atomic_file_close(&file, atomic_file_write(&file, text->data, text->size));
}

static struct error *check_rereading(void *context, const char *purpose, const char *recorder)
{
	const struct input *input = &((const struct browsing *)context)->session->input;

	return input_info(input)->size ? file_source_require_one(&input->file, purpose)
				       : error_create("%s needs a recording in a file. Make one with `%s`",
						      purpose, recorder);
}

static void advise(void *context, const struct layout_options *options, struct progress *progress,
		   struct buffer *text)
{
	const struct browsing *browsing = context;
	struct input_request request = browsing->session->request;
	struct layout_view view = { 0 };
	struct input input;
	struct error *error;

	request.progress = progress;
	if ((error = input_open_selected(&input, request, browsing->selection)) ||
	    (error = layout_advice_make(&view, &input, options)))
		buffer_text(text, error->message);
	else
		render_layout(text, &view, false);
	error_destroy(error);
	layout_view_deinit(&view);
	input_close(&input);
}

static void explain(void *context, struct explaining *why)
{
	struct browsing *browsing = context;
	struct input_request request = browsing->session->request;
	const struct why_options options = { { USUAL_FINDING_PERCENT, .names_data = true },
					     browsing->views->lister.options.sources,
					     .reads_sources = true };

	request.progress = &why->progress;
	browsing->has_findings = true;
	browsing->findings = (struct second_reading){ 0 };
	why->error = input_open_selected(&browsing->findings.input, request, browsing->selection)
			     ?: second_reading_count(&browsing->findings, &options);
	why->view = why->error ? NULL : &browsing->findings.view;
	why->sites = why->error ? NULL : &browsing->findings.sites;
}

static void forget_findings(struct browsing *browsing)
{
	if (browsing->has_findings)
		second_reading_close(&browsing->findings);
	browsing->has_findings = false;
}

static struct error *read_timeline(void *context, struct timeline *timeline, struct progress *progress)
{
	struct input_request request = ((const struct browsing *)context)->session->request;

	request.progress = progress;
	return timeline_read(timeline, &request);
}

static void discard_input(struct input **input)
{
	if (*input)
		input_close(*input);
	free(*input);
	*input = NULL;
}

static struct error *count_selection(void *context, const struct sample_selection *selection,
				     struct progress *progress)
{
	struct browsing *browsing = context;
	struct input_request request = browsing->session->request;

	request.progress = progress;
	browsing->counted = xmalloc(sizeof *browsing->counted);
	struct error *error =
		input_open_selected(browsing->counted, request, selection)
			?: input_count_in_place_of(browsing->counted, &browsing->session->input);
	if (error)
		discard_input(&browsing->counted);
	return error;
}

static struct error *pick(void *context, const struct sample_wish *wish, struct picked_samples *picked)
{
	const struct browsing *browsing = context;
	const struct sample_selection all = { .states = 0 };
	struct input input;
	struct error *error = input_open_selected(&input, browsing->session->request,
						  wish->around ? &all : browsing->selection)
				      ?: input_pick_samples(&input, &browsing->session->input, wish, picked);

	input_close(&input);
	return error;
}

static void show_selection(void *context, const struct sample_selection *selection)
{
	struct browsing *browsing = context;
	struct input *shown = browsing->counted ? browsing->counted : &browsing->session->input;

	forget_findings(browsing);
	view_cache_take_profile(browsing->views, &shown->profile);
	discard_input(&browsing->selected);
	browsing->selected = browsing->counted;
	browsing->counted = NULL;
	browsing->selection = selection;
}

static bool is_quick_to_reread(const struct input *input)
{
	uint64_t size = input_info(input)->size;

	return size && size <= LARGEST_REREAD_UNASKED && input->file.inputs.paths.count <= 1;
}

static bool read_live(struct browser_host *host)
{
	struct live *live = ((const struct browsing *)host->context)->live;
	bool is_due = live_read(live);

	host->has_ended = live->source->has_ended;
	return is_due;
}

static void refresh_live(struct browser_host *host)
{
	const struct browsing *browsing = host->context;

	live_refresh(browsing->live, host->forgets);
	view_cache_take_profile(browsing->views, browsing->live->profile);
}

static struct error *show(struct session *session, struct view_cache *views, struct live *live,
			  const struct browse_request *request, const struct selection *selection)
{
	struct browsing browsing = { session, views, live,
				     .selection = &(struct sample_selection){ .states = 0 } };
	struct browser_host host = { &browsing,
				     save,
				     check_rereading,
				     advise,
				     explain,
				     read_timeline,
				     count_selection,
				     pick,
				     show_selection,
				     live ? read_live : NULL,
				     live ? refresh_live : NULL,
				     request->forgets,
				     live && live->source->has_ended,
				     !request->hides_causes && is_quick_to_reread(&session->input) };
	struct browser browser;

	meter_stop(&session->meter);
	struct error *error = browser_open(&browser, views, &host, session->output.uses_colour);
	if (error)
		return error;
	browser.event = first_sampled_event(views->profile);
	browser.listing = listing_settings_of(request);
	configure(&browser, &session->config);
	report_page_open(&browser);
	if (request->type)
		type_list_open(&browser, *request->type ? request->type : NULL);
	else if (request->shows_blocks)
		error = blocks_page_open(&browser);
	else
		open_functions(&browser, selection, request->function_count);
	if (request->function_count && !selection->functions.count)
		browser_tell(&browser, "%s has no samples yet", request->functions[0]);
	if (!error)
		browser_run(&browser);
	browser_close(&browser);
	forget_findings(&browsing);
	/* A job for the types may still be reading the selection's profile. */
	if (browsing.selected) {
		background_call_off(&views->background);
		view_cache_take_profile(views, &session->input.profile);
	}
	discard_input(&browsing.selected);
	discard_input(&browsing.counted);
	return error;
}

/* Makes the first page's view while the meter still runs and errors can be printed as text. */
static struct error *prepare(struct view_cache *views, const struct profile *profile,
			     const struct browse_request *request, struct selection *selection)
{
	const struct blocks *blocks;

	view_cache_take_profile(views, profile);
	if (request->type && request->function_count)
		return error_usage("the browser shows a type's samples in all functions. Leave out the "
				   "function, or use --stdio");
	if (request->type)
		return background_require_type(&views->background, request->type);
	if (request->shows_blocks)
		return view_cache_blocks(views, &blocks);
	if (request->function_count || request->opens_hottest)
		return selection_make(selection, view_cache_lister(views), request->functions,
				      request->function_count, 0);
	view_cache_report(views);
	return NULL;
}

struct error *browse(struct session *session, const struct browse_request *request)
{
	/* With branch stacks, perf's browser counts the ends of branches too. */
	const struct listing_options listing = { .counts_branch_ends = true };
	const struct report_options report = { 0 };
	struct selection selection = { 0 };
	struct view_cache views;
	struct error *error = terminal_check();

	if (error)
		return error;
	if (!(error = view_cache_init(&views, &session->input.code, input_info(&session->input),
				      request->report ? request->report : &report,
				      request->listing ? request->listing : &listing)) &&
	    !(error = input_count(&session->input, &views.spec)) &&
	    !(error = prepare(&views, &session->input.profile, request, &selection)))
		error = show(session, &views, NULL, request, &selection);
	vec_deinit(&selection.functions);
	view_cache_deinit(&views);
	return error;
}

struct error *browse_live(struct session *session, struct view_cache *views, struct live *live,
			  const struct browse_request *request)
{
	struct selection selection = { 0 };

	/* A function that has no samples yet is opened from the list, when it has. */
	if (request->function_count)
		error_destroy(selection_make(&selection, view_cache_lister(views), request->functions,
					     request->function_count, 0));
	struct error *error = show(session, views, live, request, &selection);
	vec_deinit(&selection.functions);
	return error;
}
