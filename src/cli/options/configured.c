#include "cli/options/configured.h"

#include "base/text.h"

#define LISTERS "annotate report top diff compare html"

static const struct meaning {
	const char *name;
	const char *commands; /* that it bears on, with spaces between */
	const char *option; /* takes its value; or else: */
	const char *if_true, *if_false; /* "" if that is as by default, and NULL if it cannot be followed */
} meanings[] = {
	{ "hist.percentage", "report diff", .option = "--percentage" },
	{ "report.percent-limit", "report", .option = "--percent-limit" },
	{ "report.children", "report", NULL, "", "--no-children" },
	{ "report.group", "report", NULL, "", "--no-group" },
	{ "report.skip-empty", "report", NULL, "", NULL },
	{ "top.children", "top", NULL, "", "--no-children" },
	{ "diff.compute", "diff", .option = "--compute" },
	{ "diff.order", "diff", .option = "--order" },
	{ "annotate.disassembler_style", LISTERS, .option = "--disassembler-style" },
	{ "annotate.disassemblers", LISTERS, .option = "--disassembler" },
	{ "annotate.objdump", LISTERS, .option = "--objdump" },
	{ "annotate.demangle", "annotate", NULL, "", "--no-demangle" },
	{ "annotate.hide_src_code", "annotate report", NULL, "--no-source", "" },
	{ "annotate.show_nr_samples", "annotate", NULL, "--show-nr-samples", "" },
	{ "annotate.show_total_period", "annotate", NULL, "--show-total-period", "" },
	{ "annotate.use_offset", "annotate", NULL, "", NULL },
	{ "annotate.jump_arrows", "annotate", NULL, "", NULL },
	{ "annotate.show_nr_jumps", "annotate", NULL, NULL, "" },
	{ "pager.report", "report", NULL, "", "--no-pager" },
	{ "pager.annotate", "annotate", NULL, "", "--no-pager" },
	{ "pager.script", "script", NULL, "", "--no-pager" },
	{ "pager.diff", "diff", NULL, "", "--no-pager" },
	{ "tui.report", "report", NULL, "", NULL },
	{ "tui.annotate", "annotate", NULL, "", NULL },
	{ "tui.top", "top", NULL, "", NULL },
};

/* Those that a command asks for itself, and those that change nothing that is shown. */
static const char *const handled_elsewhere[] = { "report.sort_order", "report.queue-size",
						 "annotate.addr2line" };

/* The word for the command line: "" if none is needed, and NULL if the setting cannot be followed. */
static const char *word_for(struct perfconfig *config, const struct config_setting *setting,
			    const char *command)
{
	array_for_each (meaning, meanings, ARRAY_SIZE(meanings)) {
		enum choice truth = perfconfig_truth(setting->value);

		if (!text_equal(meaning->name, setting->name))
			continue;
		if (!text_has_word(meaning->commands, command))
			return "";
		if (meaning->option)
			return arena_printf(&config->memory, "%s=%s", meaning->option, setting->value);
		return truth == CHOICE_UNMADE ? NULL
		       : truth == CHOICE_YES  ? meaning->if_true
					      : meaning->if_false;
	}
	if (text_any(text_equal, setting->name, handled_elsewhere))
		return "";
	return text_starts_with(setting->name, command) && setting->name[strlen(command)] == '.' ? NULL : "";
}

struct error *configured_options(struct perfconfig *config, const struct command_line *line,
				 struct warnings *warnings)
{
	vec_for_each (setting, &config->settings) {
		const char *word = word_for(config, setting, line->name);
		struct buffer help = { 0 };

		if (!word)
			warnings_add(warnings, "%s: hotlens does not follow %s = %s", setting->place,
				     setting->name, setting->value);
		struct error *error =
			word && *word ? options_parse(line, (char *[]){ (char *)word, NULL }, NULL, &help)
				      : NULL;
		if (error)
			return error_prepend(error, "%s: %s stands for ", setting->place, setting->name);
	}
	return NULL;
}

const char *configured_cache(struct perfconfig *config)
{
	const char *folder = perfconfig_value(config, "buildid.dir"), *home = getenv("HOME");

	return folder && home && text_starts_with(folder, "~/")
		       ? arena_printf(&config->memory, "%s%s", home, folder + 1)
		       : folder;
}

const char *configured_call_graph(struct perfconfig *config)
{
	static const char *const words[] = { "call-graph.print-type", "call-graph.order",
					     "call-graph.sort-key" };
	const char *threshold = perfconfig_value(config, "call-graph.threshold");
	const char *limit = perfconfig_value(config, "call-graph.print-limit"), *text = "";

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (perfconfig_value(config, words[i]))
			text = arena_printf(&config->memory, "%s,%s", text,
					    perfconfig_value(config, words[i]));
	/* The second number of -g is the limit. */
	if (threshold || limit)
		text = arena_printf(&config->memory, "%s,%s,%s", text, threshold ? threshold : "0.5",
				    limit ? limit : "0");
	return text;
}
