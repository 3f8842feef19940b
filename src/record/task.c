#include "record/task.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"

/* By way of task/, or some files would add up all threads of the process. */
const char *task_file(pid_t tid, const char *name, struct buffer *scratch)
{
	char path[64];

	snprintf(path, sizeof path, "/proc/%d/task/%d/%s", tid, tid, name);
	scratch->size = 0;
	error_destroy(file_read(path, scratch));
	return buffer_string(scratch);
}

/* "TID (NAME) STATE ...", where the name may hold anything. */
bool task_read_state(pid_t tid, struct task_state *state, struct buffer *scratch)
{
	const char *text = task_file(tid, "stat", scratch), *open = strchr(text, '('),
		   *close = strrchr(text, ')');

	if (!open || !close || close < open || !close[1])
		return false;
	snprintf(state->name, sizeof state->name, "%.*s", (int)(close - open - 1), open + 1);
	state->is_runnable = close[2] == 'R';
	return true;
}

static pid_t number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? (pid_t)strtol(found + strlen(label), NULL, 10) : 0;
}

bool task_read_family(pid_t tid, pid_t *process, pid_t *parent_process, struct buffer *scratch)
{
	const char *text = task_file(tid, "status", scratch);

	*process = number_after(text, "\nTgid:");
	*parent_process = number_after(text, "\nPPid:");
	return *process;
}

struct task_usage task_read_usage(pid_t tid, struct buffer *scratch)
{
	struct task_usage usage = { 0 };

	sscanf(task_file(tid, "schedstat", scratch), "%" SCNu64 " %*u %" SCNu64, &usage.nanoseconds,
	       &usage.turns);
	return usage;
}
