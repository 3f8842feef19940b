#include "render/html/html.h"

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/options/shared.h"
#include "cli/output_file.h"

struct html_settings {
	struct page_options page;
	const char *output;
	double code_megabytes;
};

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

struct error *html_command(struct session *session, char **words)
{
	struct html_settings settings = { .output = "hotlens.html", .code_megabytes = 3 };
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

	if (!session_parse(session, &line, words, NULL, &error) ||

	    (error = session_open(session)))
		return error;
	settings.page.times = &session->input.file.source.filter.times;
	settings.page.refuses_wall = session->request.files.wall == CHOICE_NO;
	struct html_job job = { &session->input, &settings };
	session->code_need = NEEDS_HOT_CODE;
	return text_equal(settings.output, "-")
		       ? make_page(&job, &session->output.text)
		       : output_file_write(settings.output, job.input, make_page, &job);
}
