/*
 * An output file that is written whole or not at all. The bytes go to a temporary file, which takes its name
 * once they are all there. Until then it has none, if the file system allows, so nothing is left of it
 * however the program ends. Only its owner can read it until it is whole. What exists already and is not a
 * regular file, such as a FIFO, is written to directly, and so is an open descriptor, such as /dev/stdout.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/io/input_files.h"

struct atomic_file {
	int descriptor;
	char *path;
	char *temporary; /* a path that a child can open it by; NULL if `path` is written to directly */
	mode_t mode; /* the permissions that it gets in the end; the caller may take bits away */

	/* Private. */
	bool is_nameless;
};

/* Whether `path` stands for an open descriptor, as /dev/stdout does. */
bool path_is_descriptor(const char *path);

/* Starts a file that will replace whatever is at `path`. Whether it may is for the caller to decide. */
MUST_USE struct error *atomic_file_open(struct atomic_file *file, const char *path);

/* Makes the file no more readable than those that it is made from. */
void atomic_file_limit_mode(struct atomic_file *file, const struct input_files *inputs);

/* Standard output, in place of a file. */
void atomic_file_open_stdout(struct atomic_file *file);

MUST_USE struct error *atomic_file_write(struct atomic_file *file, const void *data, size_t size);

/* Keeps the file if `failure` is NULL, and else discards it. Returns `failure` or a new error. */
MUST_USE struct error *atomic_file_close(struct atomic_file *file, struct error *failure);
