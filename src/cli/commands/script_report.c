/* `script report flamegraph` and `script report gecko`: perf's two scripts that write a profile for a viewer.
 */
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/commands/export.h"
#include "cli/commands/html.h"
#include "render/text/lines.h"

#define FIREFOX_COLOURS \
	"transparent purple green orange yellow lightblue blue brown magenta red lightred darkgrey grey"

struct script_report_settings {
	struct export_settings export;
	enum { FLAME_AS_HTML, FLAME_AS_JSON } format;
	const char *template, *colour_scheme;
	bool allows_download;
};

#define AT(member) offsetof(struct script_report_settings, member)

static const struct option flamegraph_options[] = {
	{ 'f', "format", OPTION_WORD, AT(format), "html|json",
	  "a page, or the tree that d3-flame-graph reads" },
	OUTPUT_OPTION(AT(export.output), ", or - (flamegraph.html or stacks.json)"),
	{ 'e', "event", OPTION_TEXT, AT(export.event), "NAME", "the event to show (the first)" },
	{ 0, "template", OPTION_TEXT, AT(template), "FILE",
	  "not used, with a warning: the page is hotlens's own" },
	{ 0, "colorscheme", OPTION_TEXT, AT(colour_scheme), "NAME", "likewise" },
	{ 0, "allow-download", OPTION_FLAG, AT(allows_download), NULL, "hotlens never needs to download" },
	{ 0 },
};

static const struct option gecko_options[] = {
	{ 0, "save-only", OPTION_TEXT, AT(export.output), "FILE", "the file to write (gecko_profile.json)" },
	{ 0, "user-color", OPTION_TEXT, AT(export.user_colour), "NAME", "of the user's frames (yellow)" },
	{ 0, "kernel-color", OPTION_TEXT, AT(export.kernel_colour), "NAME", "of the kernel's (orange)" },
	{ 'e', "event", OPTION_TEXT, AT(export.event), "NAME", "the event to export (the first)" },
	{ 0 },
};

static struct error *write_flamegraph(struct session *session, struct script_report_settings *settings)
{
	struct export_settings *export = &settings->export;

	export->output = export->output
				 ?: settings->format == FLAME_AS_JSON ? "stacks.json"
								      : "flamegraph.html";
	if (settings->format == FLAME_AS_JSON) {
		export->format = "d3";
		export->counts_samples = true;
		return export_write(session, export);
	}
	if (settings->template || settings->colour_scheme)
		warnings_add(&session->warnings,
			     "--template and --colorscheme are not used, since the page is hotlens's own. "
			     "--format json writes the data for a page of d3-flame-graph");
	return html_write(session,
			  &(struct html_settings){ { .first_view = "flame", .first_event = export->event },
						   export->output,
						   USUAL_CODE_MEGABYTES });
}

static struct error *write_gecko(struct session *session, struct script_report_settings *settings)
{
	struct export_settings *export = &settings->export;
	const char *const colours[] = { export->user_colour, export->kernel_colour };

	array_for_each (colour, colours, ARRAY_SIZE(colours))
		if (*colour && !text_has_word(FIREFOX_COLOURS, *colour))
			return error_usage(
				"the Firefox Profiler has no colour \"%s\". It has: " FIREFOX_COLOURS,
				*colour);
	export->format = "firefox";
	export->output = export->output ?: "gecko_profile.json";
	return export_write(session, export);
}

static const struct report_script {
	const char *names, *command, *summary, *examples;
	const struct option *options;
	struct error *(*write)(struct session *session, struct script_report_settings *settings);
} scripts[] = {
	{ "flamegraph flamegraph.py", "script report flamegraph",
	  "Writes a flame graph, as a page that opens offline.",
	  "  perf record -g ./program\n  hotlens script report flamegraph\n", flamegraph_options,
	  write_flamegraph },
	{ "gecko gecko.py", "script report gecko",
	  "Writes the profile for the Firefox Profiler. No browser is started.",
	  "  perf record -g ./program\n  hotlens script report gecko --save-only profile.json\n",
	  gecko_options, write_gecko },
};

static struct error *run_script(struct session *session, const struct report_script *script, char **words)
{
	struct script_report_settings settings = { 0 };
	const struct option_group groups[] = { { "The file", script->options, &settings },
					       WALL_GROUP(session),
					       SESSION_GROUPS(session) };
	const struct command_line line = { script->command, "[OPTIONS]", script->summary, script->examples,
					   .groups = groups };
	struct error *error;

	if (session_parse(session, &line, words, NULL, &error) &&
	    !(error = script->write(session, &settings)) && !text_equal(settings.export.output, "-") &&
	    !session->is_quiet)
		print_line(&session->output.text, "dumping data to %s", settings.export.output);
	return error;
}

/* `name` is at the word "report". perf's own options and the script's may be mixed, or have "--" between. */
static struct error *run_without_name(struct session *session, const struct report_script *script,
				      char **words, char **name)
{
	VEC(char *) rest = { 0 };

	for (char **word = words; *word; word++) {
		bool forces = text_equal(*word, "-f") && !(word[1] && text_has_word("html json", word[1]));

		if (word != name && word != name + 1 && !text_equal(*word, "--"))
			vec_push(&rest, forces ? "--force" : *word);
	}
	vec_push(&rest, NULL);

	struct error *error = run_script(session, script, rest.items);
	vec_deinit(&rest);
	return error;
}

struct error *script_or_report_command(struct session *session, char **words)
{
	for (char **word = words; *word && word[1] && !text_equal(*word, "record"); word++)
		array_for_each (script, scripts, ARRAY_SIZE(scripts))
			if (is_report_word(*word) && text_has_word(script->names, word[1]))
				return run_without_name(session, script, words, word);
	return script_command(session, words);
}
