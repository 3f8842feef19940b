#include <locale.h>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/signals.h"

static const struct command {
	const char *name;
	command_function *run;
	const char *summary;
} commands[] = {
	{ "report", report_command, "where the time went: by function, line, field, branch or caller" },
	{ "annotate", annotate_command,
	  "source and assembly, or a struct's layout, with a cost on each line" },
	{ "why", why_command, "why the hot code is slow, and what to change" },
	{ "locks", locks_command, "the locks that threads waited for, and who held them" },
	{ "script", script_command, "the samples one by one, in time order" },
	{ "layout", layout_command, "a better order for a hot struct, and false sharing" },
	{ "diff", diff_command, "what got faster or slower between two recordings" },
	{ "compare", compare_command, "run two commands in turns, and show the difference" },
	{ "top", top_command, "a live profile" },
	{ "run", run_command, "record a command and open the result" },
	{ "html", html_command, "the whole profile as one page" },
	{ "export", export_command,
	  "the profile for other tools: compilers, pprof, flame graphs, databases" },
	{ "archive", archive_command, "pack the binaries that a recording needs" },
};

static const struct option global_options[] = {
	BUILDID_DIR_OPTION(offsetof(struct session, request.files.search.buildid_dir)),
	PAGER_OPTION(offsetof(struct session, has_no_pager)),
	{ 0 },
};

static void add_version(struct buffer *out)
{
	buffer_text(out, "hotlens " HOTLENS_VERSION "\n");
}

static void add_help(struct buffer *out)
{
	buffer_text(out, "Usage: hotlens COMMAND [OPTIONS]\n\n"
			 "Reads a recording from `perf record` and shows which instruction, source line, "
			 "branch and struct\n"
			 "field the time went to.\n\n"
			 "Commands:\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		buffer_printf(out, "  %-10s%s\n", commands[i].name, commands[i].summary);
	buffer_text(out, "\nExamples:\n"
			 "  perf record ./program\n"
			 "  hotlens report\n"
			 "  hotlens annotate --hot main\n"
			 "  hotlens COMMAND --help\n");
}

static struct error *print(struct session *session, void (*add_text)(struct buffer *out))
{
	struct output output;
	struct error *error = output_init(&output, NULL, false, &session->meter);

	if (error)
		return error;
	add_text(&output.text);
	return output_finish(&output);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (text_equal(commands[i].name, name))
			return &commands[i];
	return NULL;
}

static bool is_any_of(const char *word, const char *command, const char *option, const char *letter)
{
	return word && (text_equal(word, command) || text_equal(word, option) || text_equal(word, letter));
}

/* perf takes a few options before the command's name. */
static struct error *run(struct session *session, char **words)
{
	const struct option_group groups[] = { { "", global_options, session }, { 0 } };
	const struct command_line line = { "COMMAND", "", "", "", groups, .stops_at_operand = true };
	struct words_given rest = { 0 };
	struct buffer help = { 0 };
	struct error *error = options_parse(&line, words, &rest, &help);
	const struct command *command = find_command(rest.count ? rest.items[0] : "report");

	vec_push(&rest, NULL);
	if (!error && help.size)
		error = print(session, add_help);
	else if (!error && command)
		error = command->run(session, (char **)rest.items + (rest.count > 1));
	else if (!error)
		error = error_usage("there is no command \"%s\". %s", rest.items[0],
				    text_equal(rest.items[0], "record") ? "Record with `perf record`"
									: "`hotlens --help` lists them");
	buffer_deinit(&help);
	vec_deinit(&rest);
	return error;
}

int main(int count, char **words)
{
	struct session session;

	/* Text output is UTF-8 whatever the user's locale. */
	setlocale(LC_CTYPE, "C.UTF-8");
	signals_init();
	memory_tune();
	words += count > 0;
	if (is_any_of(words[0], "help", "--help", "-h")) {
		/* `hotlens help report` is `hotlens report --help`. */
		bool names_command = words[1];

		words[0] = words[1];
		words[names_command] = "--help";
	}
	session_init(&session);
	return session_finish(&session, is_any_of(words[0], "version", "--version", "-v")
						? print(&session, add_version)
						: run(&session, words));
}
