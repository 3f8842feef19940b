#include "record/perf/wait.h"

#include <poll.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io/child.h"
#include "record/ptrace/task.h"

struct perf_watch {
	pid_t perf;
	bool has_started; /* perf has begun its file, which it does after it has forked the command */
	pid_t command; /* 0 if unknown */
	int command_handle; /* readable once the command has ended; -1 if there is none */
};

static bool is_fatal_to_perf(int signal)
{
	return signal == SIGHUP || signal == SIGQUIT;
}

/*
 * Starts tracing perf once it has begun its file. Before that it may be a wrapper script that has yet to
 * become the real perf, with its capabilities.
 */
static void notice_start(struct perf_watch *watch, int output)
{
	struct buffer children = { 0 };
	struct stat status;

	if (watch->has_started || fstat(output, &status) != 0 || !status.st_size)
		return;
	watch->has_started = true;
	watch->command = (pid_t)strtol(task_read_file(watch->perf, "children", &children), NULL, 10);
	buffer_deinit(&children);
	if (watch->command > 0)
		watch->command_handle = (int)syscall(SYS_pidfd_open, watch->command, 0);
	/* Where this is refused, a hangup of the whole job costs the recording, and an error says so. */
	ptrace(PTRACE_SEIZE, watch->perf, 0L, 0L);
}

/* perf ends by raising the signal that ended the command. */
static void resume(pid_t perf, int status)
{
	int signal = WSTOPSIG(status);
	siginfo_t about;

	if (status >> 16 == PTRACE_EVENT_STOP) {
		/* After job control's signals it stays stopped until SIGCONT. */
		ptrace(signal == SIGTRAP ? PTRACE_CONT : PTRACE_LISTEN, perf, 0L, 0L);
		return;
	}
	bool is_kept = is_fatal_to_perf(signal) && ptrace(PTRACE_GETSIGINFO, perf, 0L, &about) == 0 &&
		       about.si_pid != perf;
	ptrace(PTRACE_CONT, perf, 0L, is_kept ? 0L : (long)signal);
}

static bool has_ended(int handle)
{
	return handle < 0 || poll(&(struct pollfd){ handle, POLLIN, 0 }, 1, 0) != 0;
}

/* Given SIGINT or SIGTERM, perf finishes its file and ends the command. */
static void pass_on(const struct perf_watch *watch, int signal)
{
	if (!is_fatal_to_perf(signal))
		kill(watch->perf, signal);
	else if (watch->command_handle < 0)
		kill(watch->perf, SIGTERM);
	else if (!has_ended(watch->command_handle))
		kill(watch->command, signal);
}

int perf_wait(pid_t perf, int output, struct held_signals *held)
{
	const struct timespec moment = { 0, 5 * MILLISECOND };
	struct perf_watch watch = { perf, .command_handle = -1 };
	int status = 0, missed;

	for (pid_t changed; (changed = waitpid(perf, &status, WNOHANG)) >= 0;) {
		if (changed && !WIFSTOPPED(status))
			break;
		if (changed) {
			resume(perf, status);
			continue;
		}
		missed = signals_await(held, perf, watch.has_started ? NULL : &moment);
		notice_start(&watch, output);
		if (missed)
			pass_on(&watch, missed);
	}
	while (!has_ended(watch.command_handle))
		if ((missed = signals_await(held, watch.command, &moment)))
			kill(watch.command, missed);
	if (watch.command_handle >= 0)
		close(watch.command_handle);
	return child_exit_code(status);
}
