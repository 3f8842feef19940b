/* The files that a process writes for profilers: its perf map and its jitdump. */
#pragma once

#include "base/io/file.h"
#include "binary/binary.h"

struct jit_file {
	struct mapped_file file;
	char *path; /* where it lies now; NULL if it was not found */
	char *rejection; /* if not, and another process's file was: its path, and why it is not the one */
};

/* Finds and maps the file. `request->path` is where the process wrote it, by its id outside containers. */
struct jit_file jit_file_open(const struct binary_finder *finder, const struct binary_request *request);
void jit_file_close(struct jit_file *file);
