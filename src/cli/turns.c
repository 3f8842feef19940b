#include "cli/turns.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/io/file.h"

static const char *const side_names[SIDES] = { "old", "new" };

static char *kept_path(const struct turns *turns, int side)
{
	return turns->options->keep ? xasprintf("%s/%s", turns->options->keep, side_names[side]) : NULL;
}

static struct error *open_side(struct turns *turns, int side)
{
	char *kept = kept_path(turns, side);
	struct error *error = record_command_check(turns->options->commands[side][0]);

	if (!error &&
	    !(error = runs_folder_open(&turns->folders[side], kept, "--keep", turns->options->most_runs)))
		turns->paths[side] = xstrdup(turns->folders[side].gathered);
	turns->usages[side] = xcalloc(turns->options->most_runs, sizeof *turns->usages[side]);
	free(kept);
	return error;
}

struct error *turns_open(struct turns *turns, struct session *session, const struct turn_options *options)
{
	*turns = (struct turns){ .session = session,
				 .options = options,
				 .null = open("/dev/null", O_RDWR | O_CLOEXEC),
				 .messages = memfd_create("messages", MFD_CLOEXEC) };
	if (turns->null < 0 || turns->messages < 0)
		return error_errno("cannot run %s", options->commands[OLD][0]);
	turns->input = repeated_input_of(turns->null, false, &session->warnings);

	struct record_request request = {
		.frequency = options->frequency,
		.call_graph = options->call_graph,
		.streams = { turns->input.stream, options->shows_output ? STDERR_FILENO : turns->null,
			     options->shows_output ? CHILD_INHERIT : turns->messages },
		.wants_waits = options->wants_waits,
		.measures_usage = true,
	};
	turns->has_recorder = true;
	struct error *error = recording_start(session, &turns->recorder, request, options->sampler);
	turns->has_made_folder = !error && options->keep && mkdir(options->keep, 0777) == 0;
	for (int side = OLD; side < SIDES && !error; side++)
		error = open_side(turns, side);
	return error;
}

void turns_close(struct turns *turns)
{
	for (int side = OLD; side < SIDES; side++) {
		runs_folder_close(&turns->folders[side]);
		free(turns->usages[side]);
		free(turns->paths[side]);
	}
	/* It stays if anything is in it. */
	if (turns->has_made_folder)
		rmdir(turns->options->keep);
	if (turns->has_recorder)
		recorder_close(&turns->recorder);
	close(turns->null);
	close(turns->messages);
}

/* Quotes the last line that the command wrote to its standard error. */
static struct error *failure_of(const struct turns *turns, int side, int exit_code)
{
	char said[256] = "";
	off_t size = lseek(turns->messages, 0, SEEK_END);
	ssize_t length = pread(turns->messages, said, sizeof said - 1, MAX(size - (off_t)sizeof said + 1, 0));
	struct error *error = error_create("the %s command, %s, ended with code %d", side_names[side],
					   turns->options->commands[side][0], exit_code);

	while (length > 0 && said[length - 1] == '\n')
		said[--length] = '\0';
	const char *line = strrchr(said, '\n');
	if (*said)
		error = error_append(error, " after \"%s\"", line ? line + 1 : said);
	return error_append(error, ". --show-output shows what it prints, and --ignore-failure goes on");
}

static struct error *run_side(struct turns *turns, int side)
{
	struct record_outcome outcome;

	repeated_input_rewind(&turns->input);
	if (ftruncate(turns->messages, 0) != 0 || lseek(turns->messages, 0, SEEK_SET) != 0)
		return error_errno("cannot run %s", turns->options->commands[side][0]);

	struct error *error = recording_add_run(&turns->recorder, turns->options->commands[side],
						&turns->folders[side], &outcome);
	turns->signal = turns->recorder.signals.received;
	turns->usages[side][turns->count] = outcome.usage;
	if (error || turns->signal || !outcome.exit_code)
		return error;
	if (!turns->options->ignores_failure)
		return failure_of(turns, side, outcome.exit_code);
	warnings_add(&turns->session->warnings, "the %s command ended with code %d", side_names[side],
		     outcome.exit_code);
	return NULL;
}

struct error *turns_take(struct turns *turns, bool is_warm_up)
{
	struct error *error = NULL;

	turns->signal = signals_received(&turns->recorder.signals);
	for (int side = OLD; side < SIDES && !error && !turns->signal; side++)
		error = run_side(turns, side);
	turns->count += !error && !turns->signal && !is_warm_up;
	array_for_each (folder, turns->folders, SIDES) {
		folder->count = turns->count;
		runs_folder_drop_next(folder);
	}
	return error;
}

struct error *turns_keep(struct turns *turns)
{
	struct error *error = NULL;

	for (int side = OLD; side < SIDES && turns->options->keep; side++) {
		struct error *own = recording_keep_runs(turns->session, &turns->folders[side]);

		error_destroy(error ? own : NULL);
		error = error ? error : own;
		free(turns->paths[side]);
		turns->paths[side] = kept_path(turns, side);
	}
	return error;
}
