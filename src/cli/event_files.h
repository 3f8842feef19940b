/* --per-event-dump: a file for each event's samples, named RECORDING.EVENT.dump. */
#pragma once

#include "cli/output_file.h"
#include "render/script/script.h"

/* Zeroed but for `input`, it has none yet. */
struct event_files {
	const struct input *input;

	/* Private. */
	VEC(struct event_file) files; /* by event */
	struct name_list paths;
	struct error *failure;
};

/* Opens those of the events that are known so far. Close the files whether or not this fails. */
MUST_USE struct error *event_files_open(struct event_files *files);
struct sample_outlet event_files_outlet(struct event_files *files);

/* Keeps the files unless anything failed, and says so in `out`. Returns `failure` or a new error. */
MUST_USE struct error *event_files_close(struct event_files *files, struct error *failure,
					 struct buffer *out);
