/* What /proc says of a thread. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "record/ptrace/cpu.h"

enum { TASK_NAME_SIZE = 16 };

struct proc_task {
	pid_t tid, pid;
	pid_t parent; /* the process that it came from */

	/* Private: the files that are read at every tick, or -1 while they are not open. */
	int stat, schedstat, syscall, status;
};

struct task_state {
	char name[TASK_NAME_SIZE];
	bool is_there;
	char letter; /* as ps shows it */
	bool is_runnable; /* on a processor, or waiting for one */
	uint32_t processor; /* the one that it is on, or last was */
	uint64_t system_nanoseconds; /* the kernel's estimate, in whole hundredths of a second */
	uint64_t page_faults;
};

/* Exact while the thread is off the processor, and up to a timer tick behind while it is on one. */
struct task_usage {
	uint64_t nanoseconds;
	uint64_t queued; /* its waits for a processor, in nanoseconds; one counts when it is over */
	uint64_t slices; /* how often it was given a processor; 0 if the kernel keeps no count */
};

void task_init(struct proc_task *task, pid_t tid);
void task_deinit(struct proc_task *task);

/* Closes the files that are read only after the thread has run, so that those of others can stay open. */
void task_note_idle(struct proc_task *task);

/* Both are zero once the thread is gone. */
struct task_state task_read_state(struct proc_task *task);
struct task_usage task_read_usage(struct proc_task *task);

/* How often it has blocked or been stopped. */
uint64_t task_read_blockings(struct proc_task *task);

enum call_reading { CALL_IS_RUNNING, CALL_IS_BLOCKED, CALL_IS_UNREADABLE };

/* Where a thread is blocked, without stopping it. It sets neither the result nor `is_32_bit`. */
enum call_reading task_read_call(struct proc_task *task, struct system_call *call);

/* Whether a signal does nothing to the thread's process. */
bool task_ignores_signal(pid_t tid, int signal);

/* False unless all of it was read. */
bool task_read_memory(pid_t tid, uint64_t address, void *bytes, size_t size);

/* As file_read_text(), for one of a thread's files in /proc. */
char *task_read_file(pid_t tid, const char *name, struct buffer *text);
