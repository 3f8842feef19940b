#include "render/html/html.h"

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/commands/html.h"
#include "cli/options/shared.h"
#include "cli/output_file.h"

#define AT(member) offsetof(struct html_settings, member)

static const struct option options[] = {
	OUTPUT_OPTION(AT(output), ", or - (hotlens.html)"),
	{ 0, "code-size", OPTION_NUMBER, AT(code_megabytes), "MB",
	  "add listings, the hottest first, until they fill this (3)" },
	PERCENT_LIMIT_OPTION(AT(page.percent_limit), "smaller functions and types"),
	{ 0, "timeline", OPTION_CLEAR, AT(page.without_timeline), NULL,
	  "--no-timeline leaves it out, for a smaller page" },
	SOURCE_OPTION(AT(page.listing.without_source)),
	SKID_OPTION(AT(page.listing.skid)),
	{ 0 },
};

struct html_job {
	struct input *input;
	const struct html_settings *settings;
};

static void render_page(struct buffer *out, struct html_page *page, double code_megabytes)
{
	render_html_listings(out, page, (size_t)MIN(code_megabytes * 1e6, (double)(SIZE_MAX / 4)));

	lister_warn(&page->lister);
	warn_of_missing_code(page->code, page->profile, NEEDS_HOT_CODE);
	render_html_rest(out, page);
}

static struct error *count_and_build(struct html_page *page, struct input *input)
{
	struct observations observations;
	struct evidence evidence;
	struct sample_consumer observer =
		evidence_begin(&evidence, &input->file.source, &input->code, STACKS_OF_ALL);
	struct error *error = count_with_addresses(&input->profile, &observations, &input->file.source,
						   &input->code, &page->spec, &observer);

	evidence_end(&evidence);
	if (!error) {
		warn_if_empty(&input->code, &input->profile);
		error = page_build(page, &input->profile, &observations, &evidence);
	}
	evidence_deinit(&evidence);
	vec_deinit(&observations.list);
	return error;
}

static struct error *make_page(void *context, struct buffer *out)
{
	const struct html_job *job = context;
	struct input *input = job->input;
	struct html_page page;
	struct error *error = page_init(&page, &input->code, input_info(input), &job->settings->page);

	if (!error && !(error = count_and_build(&page, input)))
		render_page(out, &page, job->settings->code_megabytes);
	page_deinit(&page);
	return error;
}

static struct error *check_event(const struct recording_info *recording, const char *name)
{
	vec_for_each (event, &recording->header->events)
		if (text_equal((*event)->name, name))
			return NULL;
	return error_usage("%s has no event \"%s\". `hotlens evlist` lists them", recording->name, name);
}

struct error *html_write(struct session *session, struct html_settings *settings)
{
	struct html_job job = { &session->input, settings };
	struct error *error = session_open(session);

	if (error || (settings->page.first_event &&
		      (error = check_event(input_info(job.input), settings->page.first_event))))
		return error;
	settings->page.times = &session->input.file.source.filter.times;
	settings->page.refuses_wall = session->request.files.wall == CHOICE_NO;
	session->code_need = NEEDS_HOT_CODE;
	return text_equal(settings->output, "-")
		       ? make_page(&job, &session->output.text)
		       : output_file_write(settings->output, job.input, make_page, &job);
}

struct error *html_command(struct session *session, char **words)
{
	struct html_settings settings = { .output = "hotlens.html", .code_megabytes = USUAL_CODE_MEGABYTES };
	const struct option_group groups[] = {
		{ "The page", options, &settings },
		LISTING_GROUPS("The page", settings.page.listing),
		WALL_GROUP(session),
		SESSION_GROUPS(session),
	};
	const struct command_line line = {
		"html",
		"[OPTIONS]",
		"Writes the profile as one page that opens offline: timeline, functions, flame graph, "
		"causes,\n"
		"source and assembly, control flow and structs.",
		"  hotlens html -i perf.data -o page.html\n"
		"  hotlens html --no-source --code-size 1 -o small.html\n",
		.groups = groups,
	};
	struct error *error;

	return session_parse(session, &line, words, NULL, &error) ? html_write(session, &settings) : error;
}
