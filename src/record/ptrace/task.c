#include "record/ptrace/task.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/io/file.h"
#include "base/io/proc.h"
#include "base/text.h"

enum {
	START_SIZE = 4096, /* as much of a file as is of use at a tick */
	MOST_KEPT_FILES = 900, /* within the usual limit of 1024 */
};

/* By way of task/, or some files would add up all threads of the process. */
#define TASK_FILE "/proc/%d/task/%d/%s"

char *task_read_file(pid_t tid, const char *name, struct buffer *text)
{
	return file_read_text(text, TASK_FILE, tid, tid, name);
}

/* 0 if the label is not there. */
static uint64_t number_after(const char *text, const char *label, int base)
{
	const char *found = strstr(text, label);

	return found ? strtoull(found + strlen(label), NULL, base) : 0;
}

void task_init(struct proc_task *task, pid_t tid)
{
	struct buffer status = { 0 };

	task_read_file(tid, "status", &status);
	*task = (struct proc_task){ tid,	   (pid_t)number_after(status.data, "\nTgid:", 10) ?: tid,
				    .stat = -1,	   .schedstat = -1,
				    .syscall = -1, .status = -1 };
	task->parent = task->pid == tid ? (pid_t)number_after(status.data, "\nPPid:", 10) : task->pid;
	buffer_deinit(&status);
}

static void close_file(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

void task_note_idle(struct proc_task *task)
{
	close_file(&task->stat);
	close_file(&task->syscall);
	close_file(&task->status);
}

void task_deinit(struct proc_task *task)
{
	task_note_idle(task);
	close_file(&task->schedstat);
}

/* Reads the start of a file, and keeps it open for the next tick: opening costs more than reading. */
static void read_start(pid_t tid, const char *name, int *fd, char text[START_SIZE])
{
	char path[64];

	if (*fd < 0 && snprintf(path, sizeof path, TASK_FILE, tid, tid, name) > 0)
		*fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = *fd < 0 ? 0 : pread(*fd, text, START_SIZE - 1, 0);
	text[MAX(size, 0)] = '\0';
	if (size <= 0 || *fd >= MOST_KEPT_FILES)
		close_file(fd);
}

struct task_state task_read_state(struct proc_task *task)
{
	char text[START_SIZE];

	read_start(task->tid, "stat", &task->stat, text);
	const char *left = strchr(text, '('), *right = strrchr(text, ')');
	if (!left || !right || right < left)
		return (struct task_state){ 0 };
	struct task_state state = {
		.is_there = true,
		.letter = *proc_stat_field(text, STAT_STATE),
		.is_runnable = *proc_stat_field(text, STAT_STATE) == 'R',
		.processor = strtoul(proc_stat_field(text, STAT_PROCESSOR), NULL, 10),
		.system_nanoseconds = proc_stat_time(text, STAT_SYSTEM_TIME),
		.page_faults = strtoull(proc_stat_field(text, STAT_MINOR_FAULTS), NULL, 10) +
			       strtoull(proc_stat_field(text, STAT_MAJOR_FAULTS), NULL, 10),
	};
	snprintf(state.name, sizeof state.name, "%.*s", (int)(right - left - 1), left + 1);
	return state;
}

struct task_usage task_read_usage(struct proc_task *task)
{
	struct task_usage usage = { 0 };
	char text[START_SIZE];

	read_start(task->tid, "schedstat", &task->schedstat, text);
	sscanf(text, "%" SCNu64 " %" SCNu64 " %" SCNu64, &usage.nanoseconds, &usage.queued, &usage.slices);
	return usage;
}

uint64_t task_read_blockings(struct proc_task *task)
{
	char text[START_SIZE];

	read_start(task->tid, "status", &task->status, text);
	return number_after(text, "\nvoluntary_ctxt_switches:", 10);
}

/* The file has "running", or the number, the arguments if there is a call, the stack pointer and the pc. */
enum call_reading task_read_call(struct proc_task *task, struct system_call *call)
{
	char text[START_SIZE], *at;

	read_start(task->tid, "syscall", &task->syscall, text);
	if (text_starts_with(text, "running"))
		return CALL_IS_RUNNING;
	call->number = strtoll(text, &at, 10);
	for (size_t i = 0; i < CALL_ARGUMENTS; i++)
		call->arguments[i] = call->number < 0 ? 0 : strtoull(at, &at, 16);
	call->stack_pointer = strtoull(at, &at, 16);
	call->pc = strtoull(at, &at, 16);
	return call->pc ? CALL_IS_BLOCKED : CALL_IS_UNREADABLE;
}

bool task_ignores_signal(pid_t tid, int signal)
{
	const uint64_t by_default = BIT(SIGCHLD - 1) | BIT(SIGCONT - 1) | BIT(SIGURG - 1) | BIT(SIGWINCH - 1);
	struct buffer status = { 0 };
	const char *text = task_read_file(tid, "status", &status);
	uint64_t ignored =
		number_after(text, "\nSigIgn:", 16) | (by_default & ~number_after(text, "\nSigCgt:", 16));

	buffer_deinit(&status);
	return ignored & BIT(signal - 1);
}

bool task_read_memory(pid_t tid, uint64_t address, void *bytes, size_t size)
{
	struct iovec here = { bytes, size }, there = { (void *)(uintptr_t)address, size };

	return process_vm_readv(tid, &here, 1, &there, 1, 0) == (ssize_t)size;
}
