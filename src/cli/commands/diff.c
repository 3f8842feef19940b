#include "cli/commands/commands.h"
#include "cli/diffing.h"
#include "cli/dump.h"

static struct error *show(struct session *session, struct diff_settings *settings)
{
	struct words_given *recordings = &settings->recordings;

	/* As in perf, one recording is the baseline of perf.data. */
	if (!recordings->count)
		vec_push(recordings, "perf.data.old");
	if (recordings->count == 1)
		vec_push(recordings, "perf.data");

	struct error *error = diff_settings_complete(settings, recordings->count, session);
	bool dumps = session->request.files.is_raw;

	session->request.files.is_raw = false;
	for (size_t i = 0; dumps && !error && i < recordings->count; i++)
		error = dump_file(session, recordings->items[i], DUMP_OF_DIFF);
	return error ? error : diff_show(session, settings, NULL);
}

struct error *diff_command(struct session *session, char **words)
{
	struct diff_settings settings = DIFF_DEFAULTS;
	const struct option_group groups[] = { { "Records", dump_options, &session->request.files },
					       DIFF_GROUPS(settings, session) };
	const struct command_line line = {
		"diff",
		"[OPTIONS] [OLD [NEW...]]",
		"Shows what got faster or slower between recordings (perf.data.old and perf.data), or "
		"between\n"
		"folders of runs, and whether to believe it. Each is read with its own binaries, so the "
		"program\n"
		"may have been rebuilt in between.",
		"  hotlens diff before.data after.data\n"
		"  hotlens diff -s srcline --percent-limit 1\n"
		"  hotlens diff --annotate parse_line before.data after.data\n"
		"  hotlens diff --fail-above 5 --format markdown main-runs branch-runs\n",
		.groups = groups,
		.names = { "Sort keys", sort_keys_list },
	};
	struct error *error;

	if (session_parse(session, &line, words, &settings.recordings, &error))
		error = show(session, &settings);
	vec_deinit(&settings.recordings);
	return error;
}
