#include "cli/options/configured.h"

#include "base/text.h"
#include "browser/palette.h"
#include "view/listing/cells.h"

#define REPORTS "report mem"
#define BROWSERS REPORTS " annotate top run"
#define LISTERS REPORTS " annotate top diff compare html"

static bool is_truth(const char *value)
{
	return perfconfig_truth(value) != CHOICE_UNMADE;
}

static bool is_count(const char *value)
{
	uint64_t number;

	return text_to_u64(value, 10, &number);
}

static bool is_colour_pair(const char *value)
{
	struct colour_pair pair;

	return colour_pair_parse(&pair, value);
}

/* -1 if the setting is for none. */
static int colour_role_of(const char *name)
{
	const char *role = text_starts_with(name, "colors.") ? name + strlen("colors.") : "";

	return text_word_number(COLOUR_ROLE_NAMES, role, strlen(role));
}

static bool is_when(const char *value)
{
	return is_truth(value) || text_has_word("always never auto", value);
}

static bool is_anything(UNUSED const char *value)
{
	return true;
}

/* Each is followed in one of three ways. */
static const struct meaning {
	const char *name;
	const char *commands; /* that it bears on, with spaces between; NULL for all */
	const char *option; /* takes its value */
	const char *if_true,
		*if_false; /* an option; "" if that is as by default; NULL if it cannot be followed */
	bool (*is_valid)(const char *value); /* whoever needs it asks for it */
} meanings[] = {
	{ "hist.percentage", REPORTS " diff top", .option = "--percentage" },
	{ "report.percent-limit", REPORTS, .option = "--percent-limit" },
	{ "report.children", REPORTS, .if_true = "", "--no-children" },
	{ "report.group", REPORTS, .if_true = "", "--no-group" },
	{ "report.skip-empty", REPORTS, .if_true = "", "--no-skip-empty" },
	{ "report.sort_order", REPORTS, .is_valid = is_anything },
	{ "samples.context", REPORTS, .option = "--sample-context" },
	{ "top.children", "top", .if_true = "", "--no-children" },
	{ "top.call-graph", "top", .is_valid = is_anything },
	{ "diff.compute", "diff", .option = "--compute" },
	{ "diff.order", "diff", .option = "--order" },
	{ "annotate.disassembler_style", LISTERS, .option = "--disassembler-style" },
	{ "annotate.disassemblers", LISTERS, .option = "--disassembler" },
	{ "annotate.objdump", LISTERS, .option = "--objdump" },
	{ "annotate.demangle", "annotate", .if_true = "", "--no-demangle" },
	{ "annotate.demangle_kernel", "annotate", .if_true = "--demangle-kernel", "" },
	{ "annotate.hide_src_code", REPORTS " annotate top", .if_true = "--no-source", "" },
	{ "annotate.show_nr_samples", BROWSERS, .is_valid = is_truth },
	{ "annotate.show_total_period", BROWSERS, .is_valid = is_truth },
	{ "annotate.use_offset", BROWSERS, .is_valid = is_truth },
	{ "annotate.offset_level", BROWSERS, .is_valid = is_count },
	{ "annotate.jump_arrows", BROWSERS, .is_valid = is_truth },
	{ "annotate.show_linenr", BROWSERS, .is_valid = is_truth },
	{ "annotate.show_nr_jumps", BROWSERS, .is_valid = is_truth },
	{ "ui.show-headers", BROWSERS, .is_valid = is_truth },
	{ "tui.report", REPORTS, .if_true = "", "--stdio" },
	{ "tui.annotate", "annotate", .if_true = "", "--stdio" },
	{ "tui.top", "top", .if_true = "", "--stdio" },
	{ "gtk.report", REPORTS, .if_false = "" },
	{ "gtk.annotate", "annotate", .if_false = "" },
	{ "gtk.top", "top", .if_false = "" },
	{ "color.ui", .is_valid = is_when },
};

/* Whoever needs them asks for them, or they change nothing that hotlens shows. */
static const char *const handled_elsewhere[] = {
	"buildid.dir",
	"core.pager",
	"call-graph.print-type",
	"call-graph.order",
	"call-graph.sort-key",
	"call-graph.threshold",
	"call-graph.print-limit",
	/* The `perf record` under `top` reads these itself. */
	"call-graph.record-mode",
	"call-graph.dump-size",
	"core.proc-map-timeout",
	/* hotlens orders records, reads lines and unwinds by itself. */
	"report.queue-size",
	"annotate.addr2line",
	"core.addr2line-timeout",
	"core.addr2line-disable-warn",
	"addr2line.style",
	"unwind.style",
};

/* Any other setting is named by the commands that its section bears on, and by all if that is not here. */
static const struct section {
	const char *names, *commands;
} sections[] = {
	{ "record stat trace ftrace kmem convert daemon man help buildid-cache llvm data test", "" },
	{ "report", REPORTS },
	{ "top", "top" },
	{ "diff", "diff" },
	{ "script", "script" },
	{ "annotate colors tui gtk ui", BROWSERS },
	{ "hist call-graph", REPORTS " top diff" },
	{ "samples scripts", REPORTS },
	{ "intel-pt itrace auxtrace", REPORTS " annotate script" },
};

static bool section_bears_on(const char *name, const char *command)
{
	array_for_each (section, sections, ARRAY_SIZE(sections))
		if (text_word_number(section->names, name, strcspn(name, ".")) >= 0)
			return text_has_word(section->commands, command);
	return true;
}

/* False if the setting has none. */
static bool find_meaning(const char *name, struct meaning *found)
{
	array_for_each (meaning, meanings, ARRAY_SIZE(meanings))
		if (text_equal(meaning->name, name)) {
			*found = *meaning;
			return true;
		}
	if (text_starts_with(name, "pager."))
		*found = (struct meaning){ name, name + strlen("pager."), .is_valid = is_truth };
	else if (colour_role_of(name) >= 0)
		*found = (struct meaning){ name, BROWSERS, .is_valid = is_colour_pair };
	else if (text_any(text_equal, name, handled_elsewhere))
		*found = (struct meaning){ name, .is_valid = is_anything };
	else
		return false;
	return true;
}

/* The word for the command line: "" if none is needed, and NULL if the setting cannot be followed. */
static const char *word_for(struct perfconfig *config, const struct config_setting *setting,
			    const char *command)
{
	enum choice truth = perfconfig_truth(setting->value);
	struct meaning meaning;

	if (!find_meaning(setting->name, &meaning))
		return section_bears_on(setting->name, command) ? NULL : "";
	if (meaning.commands && !text_has_word(meaning.commands, command))
		return "";
	if (meaning.is_valid)
		return meaning.is_valid(setting->value) ? "" : NULL;
	if (meaning.option)
		return arena_printf(&config->memory, "%s=%s", meaning.option, setting->value);
	return truth == CHOICE_UNMADE ? NULL : truth == CHOICE_YES ? meaning.if_true : meaning.if_false;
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

const char *configured_top_unwinding(struct perfconfig *config)
{
	const char *mode = perfconfig_value(config, "top.call-graph");
	const char *size = perfconfig_value(config, "call-graph.dump-size");

	return mode && size && text_equal(mode, "dwarf") ? arena_printf(&config->memory, "dwarf,%s", size)
							 : mode;
}

enum choice configured_paging(struct perfconfig *config, const char *command)
{
	return perfconfig_choice(config, arena_printf(&config->memory, "pager.%s", command));
}

void configured_margin(const struct perfconfig *config, struct listing_style *style)
{
	uint64_t level = 0;

	style->shows_addresses = perfconfig_choice(config, "annotate.use_offset") == CHOICE_NO;
	style->counts_jumps = perfconfig_choice(config, "annotate.show_nr_jumps") == CHOICE_YES;
	style->line_numbers = perfconfig_choice(config, "annotate.show_linenr");
	if (text_to_u64(perfconfig_value(config, "annotate.offset_level") ?: "", 10, &level) && level > 1)
		style->labels = level == 2 ? LABELS_ON_CALLS : LABELS_ON_ALL;
}

void configured_costs(const struct perfconfig *config, struct listing_style *style)
{
	if (style->shows_samples || style->shows_period)
		return;
	style->shows_period = perfconfig_choice(config, "annotate.show_total_period") == CHOICE_YES;
	style->shows_samples =
		!style->shows_period && perfconfig_choice(config, "annotate.show_nr_samples") == CHOICE_YES;
}

void configured_palette(const struct perfconfig *config, struct palette *palette)
{
	*palette = (struct palette){ 0 };
	vec_for_each (setting, &config->settings) {
		int role = colour_role_of(setting->name);

		if (role >= 0)
			colour_pair_parse(&palette->pairs[role], setting->value);
	}
}
