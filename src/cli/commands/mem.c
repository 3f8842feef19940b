#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/commands/report_variant.h"
#include "cli/options/handover.h"
#include "cli/walk.h"
#include "render/text/memory_samples.h"

struct mem_settings {
	struct memory_line_style lines;
	const char *operations;
	bool dumps, by_type;
	struct buffer keys;
};

#define AT(member) offsetof(struct mem_settings, member)

static const struct option options[] = {
	{ 't', "type", OPTION_TEXT, AT(operations), "LIST", "load, store or both: whose columns to show" },
	{ 'p', "phys-data", OPTION_FLAG, AT(lines.shows_physical), NULL, "add the physical address" },
	{ 0, "data-page-size", OPTION_FLAG, AT(lines.shows_page_size), NULL, "add the size of its page" },
	{ 'T', "type-profile", OPTION_FLAG, AT(by_type), NULL, "by data type" },
	{ 'D', "dump-raw-samples", OPTION_FLAG, AT(dumps), NULL, "a line for each sample" },
	{ 'x', "field-separator", OPTION_TEXT, AT(lines.separator), "TEXT", "put this between cells" },
	{ 0 },
};

struct memory_dump {
	struct session *session;
	const struct memory_line_style *style;
};

static bool take_sample(void *context, const struct located_sample *located)
{
	const struct memory_dump *dump = context;

	render_memory_sample(&dump->session->output.text, &dump->session->input.code, located, dump->style);
	return output_trickle(&dump->session->output);
}

static struct error *dump_samples(struct session *session, const struct memory_line_style *style)
{
	struct error *error;

	session->request.files.wall = CHOICE_NO;
	if ((error = session_open(session)))
		return error;
	render_memory_heading(&session->output.text, style);
	return input_walk(&session->input, &(struct input_walker){ &(struct memory_dump){ session, style },
								   .take_sample = take_sample });
}

/* `given` is what -s has. NULL stands for the usual keys of --mem-mode. */
static const char *choose_keys(struct mem_settings *settings, const char *given, bool has_loads)
{
	const struct memory_line_style *lines = &settings->lines;

	if (given)
		buffer_printf(&settings->keys, "%s%s", given, settings->by_type ? ",type" : "");
	else if (settings->by_type)
		buffer_text(&settings->keys, "mem,snoop,tlb,type");
	else if (!has_loads)
		buffer_text(&settings->keys, "mem,sym,dso,symbol_daddr,dso_daddr,tlb,locked");
	else if (lines->shows_physical || lines->shows_page_size)
		buffer_text(&settings->keys,
			    "local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked");
	else
		return NULL;
	buffer_text(&settings->keys, lines->shows_physical ? ",phys_daddr" : "");
	buffer_text(&settings->keys, lines->shows_page_size ? ",data_page_size" : "");
	return buffer_string(&settings->keys);
}

static bool prepare(struct session *session, void *own, struct report_options *report,
		    struct grid_style *style, struct error **error)
{
	struct mem_settings *settings = own;
	const char *operations = settings->operations ?: "load";

	if (!text_has_word("load store load,store store,load", operations)) {
		*error = error_usage("--type %s: write load, store or load,store", operations);
		return false;
	}
	if (settings->dumps) {
		settings->lines.separator = settings->lines.separator ?: " ";
		settings->lines.hides_unresolved = report->hides_unresolved;
		*error = dump_samples(session, &settings->lines);
		return false;
	}
	style->separator = settings->lines.separator;
	report->in_memory_mode = true;
	report->shows_samples = true;
	report->sort = choose_keys(settings, report->sort, strstr(operations, "load"));
	return true;
}

/* The options that `mem record` shares may come before the word "report". Only -t and -C have values. */
static char **find_subcommand(char **words)
{
	for (; *words && **words == '-'; words++)
		if (words[1] && (text_has_word("--type --cpu", *words) ||
				 ((*words)[1] != '-' && strcspn(*words, "tC") == strlen(*words) - 1)))
			words++;
	return words;
}

struct error *mem_command(struct session *session, char **words)
{
	struct mem_settings settings = { 0 };
	const struct report_variant variant = {
		{ "mem", "report [OPTIONS]",
		  .summary = "Shows memory samples by their weight. `mem record` is handed to perf.",
		  .examples = "  perf mem record ./program\n"
			      "  hotlens mem report -s mem,sym\n"
			      "  hotlens mem report -D -x ,\n" },
		{ "Memory samples", options, &settings },
		prepare,
	};
	char **subcommand = find_subcommand(words);
	VEC(char *) rest = { 0 };

	if (*subcommand && !is_report_word(*subcommand))
		return error_for_perf("mem %s", *subcommand);
	if (!*subcommand && !(*words && text_has_word("-h --help", *words)))
		return error_for_perf("mem");
	for (char **word = words; *word; word++)
		if (word != subcommand)
			vec_push(&rest, *word);
	vec_push(&rest, NULL);

	struct error *error = report_run(session, rest.items, &variant);
	buffer_deinit(&settings.keys);
	vec_deinit(&rest);
	return error;
}
