/*
 * A folder with a recording for each run: run-1.data, run-2.data and so on. New runs gather in a hidden
 * folder inside it. When all are there, the earlier ones move to FOLDER.old, and nothing else is ever moved
 * or replaced.
 */
#pragma once

#include "base/error.h"

enum { MOST_RUNS = 1000 };

/* Zeroed, it can be closed. */
struct runs_folder {
	char *gathered; /* the folder of the new runs so far */
	unsigned count; /* of those; the caller adds each run that it keeps */

	/* Private. */
	char *path;
	int digits;
	bool was_made;
};

/* For up to `most` runs. A NULL `path` keeps none in the end. `option` is how the user named it. */
MUST_USE struct error *runs_folder_open(struct runs_folder *folder, const char *path, const char *option,
					unsigned most);

/* The path of a gathered run, counted from 0, to be freed. */
NEVER_NULL char *runs_folder_path(const struct runs_folder *folder, unsigned run);

/* Removes the file of the next run, which does not count. */
void runs_folder_drop_next(const struct runs_folder *folder);

/* Puts the gathered runs in place of the earlier ones. If that fails, the error says where they are. */
MUST_USE struct error *runs_folder_keep(struct runs_folder *folder);

/* Removes what was gathered and not kept. */
void runs_folder_close(struct runs_folder *folder);
