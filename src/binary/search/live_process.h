/*
 * A recorded process that still runs. /proc leads to the files that it has mapped, also if they were deleted
 * or lie in a container. Process ids repeat, so what is found there must be checked like any other file.
 */
#pragma once

#include "binary/request.h"

/* The link under /proc to a file that `pid` maps with the recorded inode or path, to be freed; or NULL. */
char *live_mapped_file(uint32_t pid, const struct binary_request *request);

struct live_process {
	bool is_running; /* it has the recorded id, and memory where the request's first mapping was */
	uint32_t own_pid; /* the id that it knows itself by, inside its container */
	int64_t started; /* a date that it did not start before */
};

struct live_process live_process_of(const struct binary_request *request);
