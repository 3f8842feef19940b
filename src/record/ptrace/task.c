#include "record/ptrace/task.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/io/file.h"
#include "record/clock.h"

enum {
	START_SIZE = 1024, /* as much of a file as is of use at a tick */
	MOST_KEPT_FILES = 900, /* within the usual limit of 1024 */
};

struct path {
	char text[64];
};

/* By way of task/, or some files would add up all threads of the process. */
static struct path path_of(pid_t tid, const char *name)
{
	struct path path;

	snprintf(path.text, sizeof path.text, "/proc/%d/task/%d/%s", tid, tid, name);
	return path;
}

void task_read_file(pid_t tid, const char *name, struct buffer *text)
{
	text->size = 0;
	error_destroy(file_read(path_of(tid, name).text, text));
	buffer_string(text);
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

/* Opening a file costs more than reading it. */
static void read_start(pid_t tid, const char *name, int *fd, char text[START_SIZE])
{
	if (*fd < 0)
		*fd = open(path_of(tid, name).text, O_RDONLY | O_CLOEXEC);
	ssize_t size = *fd < 0 ? 0 : pread(*fd, text, START_SIZE - 1, 0);
	text[MAX(size, 0)] = '\0';
	if (size <= 0 || *fd >= MOST_KEPT_FILES)
		close_file(fd);
}

/* The numbers of fields in a stat file, as in proc(5). */
enum { STAT_STATE = 3, STAT_SYSTEM_TIME = 15, STAT_PROCESSOR = 39 };

static const char *stat_field(const char *after_name, int number)
{
	const char *at = after_name;

	for (int field = STAT_STATE; field <= number && *at; field++) {
		at += strcspn(at, " ");
		at += strspn(at, " ");
	}
	return at;
}

/* "TID (NAME) STATE ...", where the name may hold anything. */
struct task_state task_read_state(struct proc_task *task)
{
	char text[START_SIZE];

	read_start(task->tid, "stat", &task->stat, text);
	const char *left = strchr(text, '('), *right = strrchr(text, ')');
	if (!left || !right || right < left)
		return (struct task_state){ 0 };
	struct task_state state = {
		.is_there = true,
		.is_runnable = *stat_field(right, STAT_STATE) == 'R',
		.processor = strtoul(stat_field(right, STAT_PROCESSOR), NULL, 10),
		.system_nanoseconds = strtoull(stat_field(right, STAT_SYSTEM_TIME), NULL, 10) *
				      (SECOND / sysconf(_SC_CLK_TCK)),
	};
	snprintf(state.name, sizeof state.name, "%.*s", (int)(right - left - 1), left + 1);
	return state;
}

struct task_usage task_read_usage(struct proc_task *task)
{
	struct task_usage usage = { 0 };
	char text[START_SIZE];

	read_start(task->tid, "schedstat", &task->schedstat, text);
	sscanf(text, "%" SCNu64 " %*u %" SCNu64, &usage.nanoseconds, &usage.turns);
	return usage;
}
