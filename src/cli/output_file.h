/*
 * The file that -o names. It never takes the place of an input, a recording, a program or a write-protected
 * file, and is no more readable than what it was made from.
 */
#pragma once

#include "analysis/study.h"
#include "base/io/atomic_file.h"

MUST_USE struct error *output_file_open(struct atomic_file *file, const char *path,
					const struct study *study);

/* As atomic_file_close(). Only now is it known which files the study has read. */
MUST_USE struct error *output_file_close(struct atomic_file *file, const struct study *study,
					 struct error *failure);
