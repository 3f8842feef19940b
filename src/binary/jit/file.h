/* The files that a process writes for profilers: its perf map and its jitdump. */
#pragma once

#include "base/io/file.h"
#include "binary/binary.h"

struct jit_file {
	struct mapped_file file;
	char *path; /* where it lies now; NULL if it was not found */
	char *refusal; /* if so, and there is another process's, its path and how that shows */
};

/* `request->path` is where the process wrote it, with the process's id outside any container. */
struct jit_file jit_file_open(const struct binary_finder *finder, const struct binary_request *request);
void jit_file_close(struct jit_file *side);
