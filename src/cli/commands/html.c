#include "render/html/html.h"

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/options/shared.h"
#include "cli/output_file.h"

struct settings {
	struct page_options page;
	const char *output, *skid;
	double code_megabytes;
};

#define AT(member) offsetof(struct settings, member)

static const struct option options[] = {
	{ 'o', "output", OPTION_TEXT, AT(output), "FILE", "write the page here, or to - (hotlens.html)" },
	{ 0, "code-size", OPTION_NUMBER, AT(code_megabytes), "MB",
	  "add listings, the hottest first, until they fill this (3)" },
	{ 0, "percent-limit", OPTION_NUMBER, AT(page.percent_limit), "PERCENT",
	  "leave out smaller functions and types" },
	{ 0, "source", OPTION_CLEAR, AT(page.listing.without_source), NULL,
	  "put source text in the page (yes)" },
	{ 0, "skid", OPTION_TEXT, AT(skid), "WHEN",
	  "charge the instruction before the sampled one: on, off,\nor auto, which is for data types" },
	{ 0 },
};

static struct error *make_page(struct session *session, const struct settings *settings, struct buffer *text)
{
	struct page page;
	struct error *error = page_build(&page, &session->study, &settings->page);

	session->code_need = NEEDS_HOT_CODE;
	if (!error)
		render_html(text, &page, (size_t)MIN(settings->code_megabytes * 1e6, (double)(SIZE_MAX / 4)));
	page_deinit(&page);
	return error;
}

static struct error *write_page(struct session *session, const struct settings *settings)
{
	struct buffer text = { 0 };
	struct atomic_file file;
	struct error *error = output_file_open(&file, settings->output, &session->study);

	if (error)
		return error;
	if (!(error = make_page(session, settings, &text)))
		error = atomic_file_write(&file, text.data, text.size);
	buffer_deinit(&text);
	return output_file_close(&file, &session->study, error);
}

struct error *html_command(struct session *session, char **words)
{
	struct settings settings = { .output = "hotlens.html", .code_megabytes = 3 };
	const struct option_group groups[] = {
		{ "The page", options, &settings },
		{ "The page", source_options, &settings.page.listing.sources },
		{ "The page", disassembler_options, &settings.page.listing.disassembler },
		SESSION_GROUPS(session),
	};
	const struct command_line line = {
		"html",
		"[OPTIONS]",
		"Writes the profile as one page that opens offline: functions, flame graph, source and\n"
		"assembly, control flow and structs.",
		"  hotlens html -i perf.data -o page.html\n"
		"  hotlens html --no-source --code-size 1 -o small.html\n",
		groups,
		false,
	};
	struct error *error;

	if (!session_parse(session, &line, words, NULL, &error) ||
	    (error = skid_mode_parse(settings.skid, &settings.page.listing.skid)) ||
	    (error = session_open(session)))
		return error;
	return text_equal(settings.output, "-") ? make_page(session, &settings, &session->output.text)
						: write_page(session, &settings);
}
