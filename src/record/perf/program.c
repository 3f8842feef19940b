#include "record/perf/program.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/text.h"
#include "binary/elf/file.h"

/* The wrappers that were started on the way here, each as often as it was. */
#define TRIED_VARIABLE "HOTLENS_WRAPPERS_TRIED"

/*
 * A wrapper that was tried may yet be the real perf's, whose recorded command has come here. So it is tried
 * again if there is nothing else, though not without end.
 */
enum { MOST_TRIES = 4 };

/* The last is a script that starts hotlens or another program. Anything else is tried before it. */
enum program_kind { PROGRAM_HOTLENS, PROGRAM_PERF, PROGRAM_WRAPPER, PROGRAM_DISPATCHER };

/* Whether a line of shell passes "$@" to a word that ends with `name`. */
static bool line_starts(const char *line, const char *name)
{
	const char *arguments = strstr(line, "$@");

	if (line[strspn(line, " \t")] == '#')
		return false;
	for (const char *at = line; arguments && (at = strstr(at, name)) && at < arguments; at++)
		if (strchr(" \t\"'", at[strlen(name)]))
			return true;
	return false;
}

/* The note would be lost by a script that starts hotlens through sudo or `env -i`. */
static enum program_kind kind_of_script(const char *path)
{
	struct buffer text = { 0 };
	bool starts_hotlens = false, starts_another = false;

	for (char *rest = file_read_text(&text, "%s", path), *line; (line = strsep(&rest, "\n"));) {
		starts_hotlens |= line_starts(line, "hotlens");
		starts_another |=
			strstr(line, "/perf ") || (line_starts(line, "") && !line_starts(line, "hotlens"));
	}
	buffer_deinit(&text);
	return !starts_hotlens ? PROGRAM_WRAPPER : starts_another ? PROGRAM_DISPATCHER : PROGRAM_HOTLENS;
}

static bool has_text(const struct elf_section *section, const char *text)
{
	return section && section->bytes.size &&
	       memmem(section->bytes.data, section->bytes.size, text, strlen(text));
}

static enum program_kind kind_of(const char *path, const struct stat *status)
{
	struct stat own;

	if (stat("/proc/self/exe", &own) == 0 && stat_is_same_file(&own, status))
		return PROGRAM_HOTLENS;
	struct elf_file *file = elf_file_open(path, NULL);
	if (!file)
		return kind_of_script(path);
	const struct elf_section *constants = elf_file_section(file, ".rodata");
	enum program_kind kind = has_text(constants, "Usage: hotlens ")	 ? PROGRAM_HOTLENS
				 : has_text(constants, "PERF_EXEC_PATH") ? PROGRAM_PERF
									 : PROGRAM_WRAPPER;
	elf_file_close(file);
	return kind;
}

/* To be freed. It is the same by whichever path the file is reached. */
static char *note_for(const struct stat *status)
{
	return xasprintf("[%" PRIx64 ":%" PRIx64 "]", (uint64_t)status->st_dev, (uint64_t)status->st_ino);
}

static unsigned count_tries(const struct stat *status)
{
	char *note = note_for(status);
	unsigned count = 0;

	for (const char *at = getenv(TRIED_VARIABLE); at && (at = strstr(at, note)); at++)
		count++;
	free(note);
	return count;
}

struct error *perf_program_find(struct perf_program *program)
{
	char *folders = xstrdup(getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin"), *rest = folders;
	unsigned fewest_tries = MOST_TRIES;
	bool has_met_any = false;

	for (char *folder; fewest_tries && (folder = strsep(&rest, ":"));) {
		char *path = xasprintf("%s/perf", *folder ? folder : ".");
		struct stat status;

		if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0) {
			enum program_kind kind = kind_of(path, &status);
			unsigned tries = count_tries(&status) + (kind == PROGRAM_DISPATCHER);

			has_met_any = true;
			if (kind != PROGRAM_HOTLENS && tries < fewest_tries) {
				/* It fits, or stat() would have failed. */
				memcpy(program->path, path, strlen(path) + 1);
				program->is_wrapper = kind != PROGRAM_PERF;
				fewest_tries = tries;
			}
		}
		free(path);
	}
	free(folders);
	if (fewest_tries < MOST_TRIES)
		return NULL;
	return error_create("cannot run perf: %s", has_met_any
							   ? "every `perf` on PATH is hotlens, or starts it"
							   : "there is none on PATH");
}

static void note_try(const char *path)
{
	struct stat status = { 0 };

	stat(path, &status);
	char *note = note_for(&status), *notes = xasprintf("%s%s", getenv(TRIED_VARIABLE) ?: "", note);
	setenv(TRIED_VARIABLE, notes, true);
	free(notes);
	free(note);
}

struct error *perf_program_exec(char **words)
{
	struct perf_program program = { 0 };
	struct error *error = perf_program_find(&program);

	if (error)
		return error;
	if (program.is_wrapper)
		note_try(program.path);
	else
		unsetenv(TRIED_VARIABLE);
	/* As a shell has it. perf would add a folder here to the PATH of the command that it records. */
	words[0] = "perf";
	execv(program.path, words);
	return error_errno("cannot run %s", program.path);
}
