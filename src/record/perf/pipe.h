/*
 * `perf record` writing into a pipe, for a live profile. Between us and perf stands a supervisor, a small
 * process that does two things. It wakes perf ten times a second, since perf would otherwise hold samples
 * back until its buffer is half full. And it ends perf, and whatever perf started, when we are gone for
 * whatever reason: no signal on the parent's death would outlast the start of a perf that has file
 * capabilities.
 */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

struct perf_pipe {
	int recording; /* the pipe to read */

	/* Private. */
	int lifeline; /* a pipe whose closing tells the supervisor to end */
	int messages; /* a file of what perf printed, or CHILD_INHERIT */
	pid_t supervisor;
};

/*
 * `options` are those of `perf record`, a command may follow them, and NULL ends them. What perf and the
 * command print goes to standard error, unless it is held. Call this before any thread is started.
 */
MUST_USE struct error *perf_pipe_start(struct perf_pipe *perf, const char *const *options,
				       bool holds_messages);

/* Ends perf, and returns its exit code. The last of the messages that were held are added to `messages`. */
int perf_pipe_stop(struct perf_pipe *perf, struct buffer *messages);
