/* Runs two commands in turns, so that whatever the machine does meanwhile hits both, and records each run. */
#pragma once

#include "cli/recording.h"
#include "view/diff/cells.h"

struct turn_options {
	const char *const *commands[SIDES]; /* each ends with NULL */
	const char *keep; /* the folder for old/ and new/; NULL keeps no recording */
	unsigned frequency, most_runs;
	struct call_graph call_graph;
	enum sampler_choice sampler;
	bool wants_waits, ignores_failure, shows_output;
};

/* It stays where it was opened. */
struct turns {
	unsigned count; /* of the runs that each side has */
	struct child_usage *usages[SIDES]; /* by run */
	char *paths[SIDES]; /* the folders of their recordings */
	int signal; /* that asked to stop; or 0 */

	/* Private. */
	struct session *session;
	const struct turn_options *options;
	struct recorder recorder;
	struct runs_folder folders[SIDES];
	struct repeated_input input;
	int null, messages; /* the second takes a command's standard error */
	bool has_recorder, has_made_folder;
};

/* Close them whether or not this fails. Until then, a signal ends the command and not hotlens. */
MUST_USE struct error *turns_open(struct turns *turns, struct session *session,
				  const struct turn_options *options);
void turns_close(struct turns *turns);

/* Runs each command once. Neither run counts if it is a warm-up, or if a signal comes. */
MUST_USE struct error *turns_take(struct turns *turns, bool is_warm_up);

/* Moves the runs to where the options keep them, if they do. */
MUST_USE struct error *turns_keep(struct turns *turns);
