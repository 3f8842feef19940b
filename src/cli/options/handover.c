#include "cli/options/handover.h"

#include "base/io/child.h"
#include "base/text.h"

#define PERF_COMMANDS \
	"bench buildid-cache c2c check config daemon data ftrace inject iostat kallsyms kmem kvm kwork " \
	"list lock probe record sched stat test timechart trace version"

static const struct {
	const char *command, *options;
} perf_options[] = {
	/* About perf itself. */
	{ "", "--exec-path --html-path --list-cmds --list-opts --debug --debug-file --debugfs-dir" },
	/* Interpreters, plug-ins, guests and Intel's disassembler. */
	{ "script", "-s --script -g --gen-script -l --list -a --all-cpus --dlfilter --dlarg --list-dlfilters "
		    "--guest-code --guestmount --guestvmlinux --guestkallsyms --guestmodules --xed" },
	{ "report", "--gtk" },
	{ "annotate", "--gtk" },
	{ "archive", "--all --unpack --exclude-buildids" },
};

struct error *error_for_perf(const char *format, ...)
{
	FORMAT_ARGUMENTS(what, format);
	struct error *error = error_create("`%s` is left to perf", what);

	free(what);
	error->status = (enum status)CHILD_CANNOT_RUN;
	return error;
}

bool error_is_for_perf(const struct error *error)
{
	return error && (int)error->status == CHILD_CANNOT_RUN;
}

bool is_command_of_perf(const char *name)
{
	return text_has_word(PERF_COMMANDS, name);
}

/* A long option may be cut short. */
static bool is_listed(const char *options, const char *word, size_t length)
{
	for (const char *at = options; *at; at += strspn(at, " ")) {
		if (strncmp(at, word, length) == 0 && (word[1] != '-' || length > strlen("--")))
			return true;
		at += strcspn(at, " ");
	}
	return false;
}

bool is_option_of_perf(const char *command, const char *word, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(perf_options); i++)
		if (text_equal(perf_options[i].command, command))
			return is_listed(perf_options[i].options, word, length);
	return false;
}

/* `script record NAME`, `script report NAME` and `script NAME` run Perl and Python scripts. */
bool is_operand_of_perf(const char *command)
{
	return text_equal(command, "script");
}
