/* What /proc says of a thread. These return false once it is gone. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"

enum { TASK_NAME_SIZE = 16 };

struct task_state {
	char name[TASK_NAME_SIZE];
	bool is_runnable; /* on a processor, or waiting for one */
};

/* Exact while the thread is off the processor, and up to a timer tick behind while it is on one. */
struct task_usage {
	uint64_t nanoseconds;
	uint64_t turns; /* how often it was given a processor; 0 if the kernel keeps no count */
};

/* The text of one of its files, in `scratch`; "" if there is none. */
const char *task_file(pid_t tid, const char *name, struct buffer *scratch);

bool task_read_state(pid_t tid, struct task_state *state, struct buffer *scratch);
bool task_read_family(pid_t tid, pid_t *process, pid_t *parent_process, struct buffer *scratch);
struct task_usage task_read_usage(pid_t tid, struct buffer *scratch);
