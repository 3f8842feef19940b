/*
 * An output file that is written whole or not at all. The bytes go to a temporary file, which takes its name
 * once they are all there. Until then it has none, if the file system allows, so nothing is left of it
 * however the program ends. What exists already and is not a regular file, such as /dev/stdout or a FIFO, is
 * written to directly.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct whole_file {
	int descriptor;
	char *path;
	char *temporary; /* a path that a child can open it by; NULL if `path` is written to directly */

	/* Private. */
	mode_t mode;
	bool is_nameless;
};

/* `inputs`, which ends with NULL, names the files that must not be replaced. */
MUST_USE struct error *whole_file_open(struct whole_file *file, const char *path, const char *const *inputs);

/* Standard output, in place of a file. */
void whole_file_open_output(struct whole_file *file);

MUST_USE struct error *whole_file_write(struct whole_file *file, const void *data, size_t size);

/*
 * Keeps the file if `failure` is NULL, and otherwise discards it. Returns `failure` or an error of its own.
 */
MUST_USE struct error *whole_file_close(struct whole_file *file, struct error *failure);
