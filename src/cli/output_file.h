/*
 * The file that -o names. It never takes the place of an input, a recording, a program or a write-protected
 * file, and is no more readable than what it was made from.
 */
#pragma once

#include "base/io/atomic_file.h"
#include "cli/input.h"

MUST_USE struct error *output_file_open(struct atomic_file *file, const char *path,
					const struct input *input);

/* As atomic_file_close(). Only now is it known which files have been read. */
MUST_USE struct error *output_file_close(struct atomic_file *file, const struct input *input,
					 struct error *failure);

/* Writes what `make` appends, whole or not at all. The file is checked first, so that no work is wasted. */
typedef struct error *output_maker(void *context, struct buffer *out);
MUST_USE struct error *output_file_write(const char *path, const struct input *input, output_maker *make,
					 void *context);
