#include "record/perf/pipe.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io/child.h"
#include "base/vec.h"
#include "record/perf/program.h"

enum {
	WAKE_MILLISECONDS = 100,
	GRACE_MILLISECONDS = 2000, /* between SIGTERM and SIGKILL */
	GRACE_STEP = 10,
	MESSAGES_KEPT = 16 << 10,
	MESSAGES_LIMIT = 1 << 20,
};

struct supervisor {
	int recording, lifeline, messages, control[2];
	pid_t perf;
	int exit_code; /* -1 while perf runs */
};

static struct error *start_perf(struct supervisor *supervisor, const char *const *options)
{
	VEC(const char *) words = { 0 };
	struct perf_program program;
	struct error *error = perf_program_find(&program);

	if (error)
		return error_append(error, ". Install it (Debian: linux-perf), or record with `hotlens run`");
	if (pipe2(supervisor->control, O_NONBLOCK) || fcntl(supervisor->control[1], F_SETFD, FD_CLOEXEC))
		return error_errno("cannot run perf");
	char *control = xasprintf("--control=fd:%d", supervisor->control[0]);
	for (const char *const *word =
		     (const char *[]){ program.path, "record", "--output=-", control, NULL };
	     *word; word++)
		vec_push(&words, *word);
	do
		vec_push(&words, *options);
	while (*options++);
	error = child_start(words.items, (int[]){ CHILD_NULL, supervisor->recording, supervisor->messages },
			    &supervisor->perf);
	vec_deinit(&words);
	free(control);
	return error;
}

/* False once there are no children left. Orphans of perf's are the supervisor's children too. */
static bool reap(struct supervisor *supervisor)
{
	pid_t child;
	int status;

	while ((child = waitpid(-1, &status, WNOHANG)) > 0)
		if (child == supervisor->perf)
			supervisor->exit_code = child_exit_code(status);
	return child == 0;
}

static void add_last_messages(int messages, struct buffer *text)
{
	struct stat status;

	if (messages < 0 || fstat(messages, &status))
		return;
	ssize_t got = pread(messages, buffer_room(text, MESSAGES_KEPT), MESSAGES_KEPT,
			    MAX(status.st_size - MESSAGES_KEPT, 0));
	text->size += (size_t)MAX(got, 0);
}

/* A talkative command must not fill the memory. */
static void trim_messages(int messages)
{
	struct buffer last = { 0 };
	struct stat status;

	if (messages < 0 || fstat(messages, &status) || status.st_size < MESSAGES_LIMIT)
		return;
	add_last_messages(messages, &last);
	if (ftruncate(messages, 0) == 0)
		dprintf(messages, "[earlier output is left out]\n%s", buffer_string(&last));
	buffer_deinit(&last);
}

/* The supervisor leads the process group of all that it started, and so is the last to go. */
static void end_all(struct supervisor *supervisor)
{
	signal(SIGTERM, SIG_IGN);
	kill(0, SIGTERM);
	for (int waited = 0; reap(supervisor); waited += GRACE_STEP) {
		if (waited >= GRACE_MILLISECONDS)
			kill(0, SIGKILL);
		poll(NULL, 0, GRACE_STEP);
	}
}

static _Noreturn void supervise(struct supervisor *supervisor, const char *const *options)
{
	struct pollfd lifeline = { supervisor->lifeline, POLLIN, 0 };
	struct error *error = setsid() < 0 ? error_errno("cannot run perf") : NULL;

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (error || (error = start_perf(supervisor, options))) {
		dprintf(supervisor->messages < 0 ? STDERR_FILENO : supervisor->messages, "%s\n",
			error->message);
		_exit(CHILD_CANNOT_RUN);
	}
	close(supervisor->recording);
	while (reap(supervisor) && supervisor->exit_code < 0 && poll(&lifeline, 1, WAKE_MILLISECONDS) <= 0) {
		dprintf(supervisor->control[1], "ping\n");
		trim_messages(supervisor->messages);
	}
	end_all(supervisor);
	_exit(supervisor->exit_code);
}

struct error *perf_pipe_start(struct perf_pipe *perf, const char *const *options, bool holds_messages)
{
	int recording[2], lifeline[2],
		messages = holds_messages ? memfd_create("messages", MFD_CLOEXEC) : CHILD_INHERIT;

	if ((holds_messages && fcntl(messages, F_SETFL, O_APPEND)) || pipe2(recording, O_CLOEXEC) ||
	    pipe2(lifeline, O_CLOEXEC) || (perf->supervisor = fork()) < 0)
		return error_errno("cannot start perf");
	if (!perf->supervisor) {
		close(recording[0]);
		close(lifeline[1]);
		supervise(&(struct supervisor){ recording[1], lifeline[0], messages, .exit_code = -1 },
			  options);
	}
	close(recording[1]);
	close(lifeline[0]);
	*perf = (struct perf_pipe){ recording[0], lifeline[1], messages, perf->supervisor };
	return NULL;
}

int perf_pipe_stop(struct perf_pipe *perf, struct buffer *messages)
{
	close(perf->lifeline);
	close(perf->recording);
	int code = child_wait(perf->supervisor);
	add_last_messages(perf->messages, messages);
	if (perf->messages >= 0)
		close(perf->messages);
	return code;
}
