#include <locale.h>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/options/handover.h"
#include "cli/signals.h"
#include "record/perf/program.h"

enum { NEAR_ENOUGH = 2 };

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
	{ "script", script_or_report_command, "the samples one by one, in time order" },
	{ "layout", layout_command, "a better order for a hot struct, and false sharing" },
	{ "diff", diff_command, "what got faster or slower between two recordings" },
	{ "compare", compare_command, "run two commands in turns, and show the difference" },
	{ "top", top_command, "a live profile" },
	{ "run", run_command, "record a command and open the result" },
	{ "html", html_command, "the whole profile as one page" },
	{ "export", export_command,
	  "the profile for other tools: compilers, pprof, flame graphs, databases" },
	{ "archive", archive_command, "pack the binaries that a recording needs" },
	{ "mem", mem_command, "memory samples, as `perf mem report` shows them" },
	{ "evlist", evlist_command, "the events of a recording" },
	{ "buildid-list", buildid_list_command,
	  "the build ids of a recording, a binary or the running kernel" },
};

static const struct option global_options[] = {
	BUILDID_DIR_OPTION(offsetof(struct session, request.files.search.buildid_dir)),
	{ 'p', "paginate|pager", OPTION_CHOICE, offsetof(struct session, pages), NULL, "" },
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
		buffer_printf(out, "  %-14s%s\n", commands[i].name, commands[i].summary);
	buffer_text(out, "\nperf's other commands, such as record and stat, are handed to perf.\n"
			 "\nExamples:\n"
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

/* Under perf's name, what is like no command of ours may be one of a later perf's. */
static struct error *unknown_command(const char *name, bool is_named_perf)
{
	const char *nearest = NULL;
	unsigned best = NEAR_ENOUGH + 1;

	array_for_each (command, commands, ARRAY_SIZE(commands))
		if (text_distance(command->name, name) < best)
			best = text_distance(nearest = command->name, name);
	if (is_command_of_perf(name) || (is_named_perf && !nearest))
		return error_for_perf("%s", name);
	return error_usage("there is no command \"%s\"%s%s. `hotlens --help` lists them", name,
			   nearest ? "; the nearest is " : "", nearest ? nearest : "");
}

/* Programs that ask `perf` for its version, or for an archive, go on to read what perf makes. */
static bool is_expected_of_perf(const char *name)
{
	struct perf_program perf;

	if (!text_has_word("version archive", name))
		return false;
	struct error *missing = perf_program_find(&perf);
	bool is_there = !missing;

	error_destroy(missing);
	return is_there;
}

/* `words` start with the command's name. */
static struct error *run_command_named(struct session *session, char **words, bool is_named_perf)
{
	bool asks_for_help = text_equal(words[0], "help");
	const char *name = words[asks_for_help];

	if (!name)
		return print(session, add_help);
	const struct command *command = find_command(name);
	if ((is_named_perf && is_expected_of_perf(name)) || (asks_for_help && *name == '-'))
		return error_for_perf("%s", name);
	if (text_equal(words[0], "version") && !words[1])
		return print(session, add_version);
	if (!command)
		return unknown_command(name, is_named_perf);
	return command->run(session, asks_for_help ? (char *[]){ "--help", NULL } : words + 1);
}

static struct error *run_words(struct session *session, char **words, bool is_named_perf)
{
	const struct option_group groups[] = { { "", global_options, session }, { 0 } };
	const struct command_line line = { "", "", "", "", groups, .stops_at_operand = true };
	struct words_given rest = { 0 };
	struct buffer help = { 0 };
	struct error *error = NULL;

	/* perf takes a few options before the command's name. Two of them stand for commands. */
	if (words[0] && text_has_word("--help -h --version -v", words[0])) {
		vec_push(&rest, strchr(words[0], 'h') ? "help" : "version");
		while (*++words)
			vec_push(&rest, *words);
	} else if (words[0] && text_equal(words[0], "-vv")) {
		error = error_for_perf("-vv");
	} else {
		error = options_parse(&line, words, &rest, &help);
	}
	if (!rest.count)
		vec_push(&rest, help.size || is_named_perf ? "help" : "report");
	vec_push(&rest, NULL);
	if (!error)
		error = run_command_named(session, (char **)rest.items, is_named_perf);
	buffer_deinit(&help);
	vec_deinit(&rest);
	return error;
}

/* Returns only if perf cannot be started. */
static struct error *hand_over(struct error *reason, char **words, const struct inherited_signals *signals)
{
	signals_restore(signals);
	struct error *failure = perf_program_exec(words);

	reason = error_append(reason,
			      ", and hotlens %s. Install it (Debian: linux-perf), or add its folder to PATH",
			      failure->message);
	error_destroy(failure);
	return reason;
}

int main(int count, char **words)
{
	struct inherited_signals signals;
	struct session session;

	/* Text output is UTF-8 whatever the user's locale. */
	setlocale(LC_CTYPE, "C.UTF-8");
	signals_init(&signals);
	memory_tune();
	session_init(&session);

	bool is_named_perf = count && text_equal(path_base(words[0]), "perf");
	struct error *error = run_words(&session, words + (count > 0), is_named_perf);
	if (error_is_for_perf(error))
		error = hand_over(error, words, &signals);
	else if (error && is_named_perf)
		error->status = error->status == STATUS_USAGE ? STATUS_USAGE_OF_PERF : STATUS_FAILURE_OF_PERF;
	return session_finish(&session, error);
}
