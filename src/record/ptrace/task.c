#include "record/ptrace/task.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/io/file.h"
#include "base/io/proc.h"

enum {
	START_SIZE = 1024, /* as much of a file as is of use at a tick */
	MOST_KEPT_FILES = 900, /* within the usual limit of 1024 */
};

/* By way of task/, or some files would add up all threads of the process. */
#define TASK_FILE "/proc/%d/task/%d/%s"

char *task_read_file(pid_t tid, const char *name, struct buffer *text)
{
	return file_read_text(text, TASK_FILE, tid, tid, name);
}

static pid_t number_after(const char *text, const char *label, pid_t otherwise)
{
	const char *found = strstr(text, label);

	return found ? (pid_t)strtol(found + strlen(label), NULL, 10) : otherwise;
}

void task_init(struct proc_task *task, pid_t tid)
{
	struct buffer status = { 0 };

	task_read_file(tid, "status", &status);
	*task = (struct proc_task){ tid, number_after(status.data, "\nTgid:", tid), .stat = -1,
				    .schedstat = -1 };
	task->parent = task->pid == tid ? number_after(status.data, "\nPPid:", 0) : task->pid;
	buffer_deinit(&status);
}

static void close_file(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

void task_deinit(struct proc_task *task)
{
	close_file(&task->stat);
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
	sscanf(text, "%" SCNu64 " %*u %" SCNu64, &usage.nanoseconds, &usage.slices);
	return usage;
}
