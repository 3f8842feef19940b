#include "record/ptrace/cut_calls.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/major.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include "base/clock.h"
#include "base/text.h"
#include "record/ptrace/call_numbers.h"
#include "record/ptrace/task.h"

/* The kernel's own results, which no program sees. */
enum { RESTART_FIRST = 512, RESTART_WITHOUT_HANDLER = 514, RESTART_FROM_BLOCK = 516 };

enum {
	MOST_BYTES = 0x7ffff000, /* that any one call moves */
	MOST_PARTS = 1024,
	PART_WORDS = 2,
	PARTS_IN_MESSAGE = 2, /* the word of a msghdr that points to them; the next counts them */
	PLAIN_FLAGS = 3, /* the argument of sendto and recvfrom */
	TIMEOUT = 3, /* the argument of epoll_wait */
};

enum transfer_form {
	FORM_BUFFER, /* an address, and then the count */
	FORM_COUNT, /* the kernel keeps the position */
	FORM_PARTS, /* an array of iovec, and then its length */
	FORM_MESSAGE,
};

enum transfer_file { FILE_NONE, FILE_WRITTEN, FILE_OF_BYTES, FILE_STREAM };

/* The calls that go on until all is moved, and on which files they do. */
static const struct transfer_call {
	struct call_numbers numbers;
	enum transfer_form form;
	uint8_t at; /* the argument that `form` describes */
	enum transfer_file file;
	uint8_t flags_at; /* a socket's flags; 0 if there are none */
	struct call_numbers plain; /* the call that moves one of its parts */
} transfers[] = {
	{ { SYS_write, 4 }, FORM_BUFFER, 1, .file = FILE_WRITTEN },
	{ { SYS_writev, 146 }, FORM_PARTS, 1, FILE_WRITTEN, .plain = { SYS_write, 4 } },
	{ { SYS_sendto, 369 }, FORM_BUFFER, 1, FILE_WRITTEN, .flags_at = 3 },
	{ { SYS_sendmsg, 370 }, FORM_MESSAGE, 1, FILE_WRITTEN, 2, { SYS_sendto, 369 } },
	{ { SYS_sendfile, 239 }, FORM_COUNT, 3, .file = FILE_WRITTEN },
	{ { SYS_read, 3 }, FORM_BUFFER, 1, .file = FILE_OF_BYTES },
	{ { SYS_readv, 145 }, FORM_PARTS, 1, FILE_OF_BYTES, .plain = { SYS_read, 3 } },
	{ { SYS_recvfrom, 371 }, FORM_BUFFER, 1, FILE_STREAM, .flags_at = 3 },
	{ { SYS_recvmsg, 372 }, FORM_MESSAGE, 1, FILE_STREAM, 2, { SYS_recvfrom, 371 } },
	{ { SYS_getrandom, 355 }, FORM_BUFFER, 0, .file = FILE_NONE },
};

static const struct transfer_call *transfer_of(const struct system_call *call)
{
	array_for_each (transfer, transfers, ARRAY_SIZE(transfers))
		if (call_is(call, transfer->numbers))
			return transfer;
	return NULL;
}

static bool is_blocking(pid_t tid, int fd)
{
	struct buffer text = { 0 };
	char name[32];

	snprintf(name, sizeof name, "fdinfo/%d", fd);
	const char *flags = strstr(task_read_file(tid, name, &text), "flags:");
	bool blocks = flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
	buffer_deinit(&text);
	return blocks;
}

static bool is_stream_socket(const char *path)
{
	char protocol[32] = "";

	getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
	return text_has_word("TCP TCPv6 UNIX-STREAM", protocol);
}

static bool is_terminal(unsigned device)
{
	return device == TTY_MAJOR || device == TTYAUX_MAJOR ||
	       (device >= UNIX98_PTY_SLAVE_MAJOR && device < UNIX98_PTY_SLAVE_MAJOR + UNIX98_PTY_MAJOR_COUNT);
}

/* A signal cuts no transfer short on a regular file. /dev/zero and /dev/urandom are memory devices. */
static bool would_have_moved_all(pid_t tid, const struct system_call *call,
				 const struct transfer_call *transfer)
{
	uint64_t flags = transfer->flags_at ? call->arguments[transfer->flags_at] : 0;
	int fd = (int)call->arguments[0];
	struct stat status;
	char path[64];

	if (transfer->file == FILE_NONE)
		return true;
	if (flags & (MSG_DONTWAIT | MSG_PEEK | MSG_OOB) ||
	    (transfer->file == FILE_STREAM && !(flags & MSG_WAITALL)))
		return false;
	snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, fd);
	if (stat(path, &status) != 0)
		return false;
	unsigned device = S_ISCHR(status.st_mode) ? major(status.st_rdev) : 0;
	if (transfer->file == FILE_OF_BYTES)
		return device == MEM_MAJOR &&
		       minor(status.st_rdev) != 11; /* /dev/kmsg gives a line at a time */
	bool waits_for_room = S_ISSOCK(status.st_mode) || is_terminal(device) ||
			      (S_ISFIFO(status.st_mode) && transfer->form != FORM_COUNT);
	return (transfer->file == FILE_STREAM ? is_stream_socket(path) : waits_for_room) &&
	       is_blocking(tid, fd);
}

/* Reads two of the program's words, from number `index` on. */
static bool read_pair(pid_t tid, const struct system_call *call, uint64_t address, uint64_t index,
		      uint64_t pair[2])
{
	uint32_t narrow[2];

	if (!call->is_32_bit)
		return task_read_memory(tid, address + index * sizeof *pair, pair, 2 * sizeof *pair);
	if (!task_read_memory(tid, address + index * sizeof *narrow, narrow, sizeof narrow))
		return false;
	pair[0] = narrow[0];
	pair[1] = narrow[1];
	return true;
}

/* Makes `rest` the call for what is left of the part that was being moved. Returns how many bytes that is. */
static uint64_t rest_of_part(pid_t tid, const struct system_call *call, const struct transfer_call *transfer,
			     struct system_call *rest)
{
	uint64_t parts[2] = { call->arguments[1], call->arguments[2] }, part[2], done = call->result;

	if (transfer->form == FORM_MESSAGE && !read_pair(tid, call, parts[0], PARTS_IN_MESSAGE, parts))
		return 0;
	for (uint64_t i = 0;
	     i < MIN(parts[1], MOST_PARTS) && read_pair(tid, call, parts[0], i * PART_WORDS, part); i++) {
		if (done >= part[1]) {
			done -= part[1];
			continue;
		}
		rest->number = call->is_32_bit ? transfer->plain.i386 : transfer->plain.native;
		memset(rest->arguments + 1, 0, sizeof rest->arguments - sizeof *rest->arguments);
		rest->arguments[1] = part[0] + done;
		rest->arguments[2] = MIN(part[1] - done, (uint64_t)(MOST_BYTES - call->result));
		rest->arguments[PLAIN_FLAGS] = transfer->flags_at ? call->arguments[transfer->flags_at] : 0;
		return rest->arguments[2];
	}
	return 0;
}

/* Likewise for any transfer. */
static uint64_t rest_of(pid_t tid, const struct system_call *call, const struct transfer_call *transfer,
			struct system_call *rest)
{
	if (transfer->form == FORM_PARTS || transfer->form == FORM_MESSAGE)
		return rest_of_part(tid, call, transfer, rest);
	uint64_t *count = &rest->arguments[transfer->at + (transfer->form == FORM_BUFFER)],
		 done = call->result;

	if (transfer->form == FORM_BUFFER)
		rest->arguments[transfer->at] += done;
	*count = MIN(*count, MOST_BYTES);
	return *count -= MIN(*count, done);
}

static bool is_timed_epoll(const struct system_call *call)
{
	enum { SIGNAL_MASK = 4 };
	const struct call_numbers epoll_wait = { 232, 256 }, epoll_pwait = { SYS_epoll_pwait, 319 };

	return (call_is(call, epoll_wait) || (call_is(call, epoll_pwait) && !call->arguments[SIGNAL_MASK])) &&
	       (int32_t)call->arguments[TIMEOUT] > 0;
}

/* Whether the thread would not have been disturbed, but for its tracer. */
static bool is_unfelt(pid_t tid, const struct thread_stop *stop)
{
	return stop->cause == STOP_INTERRUPT || stop->cause == STOP_SYSTEM_CALL ||
	       (stop->cause == STOP_SIGNAL && task_ignores_signal(tid, stop->signal));
}

/* Starts a call that stands in for the rest of the program's, if there is any. */
static bool begin_rest(struct cut_call *cut, pid_t tid, const struct thread_stop *stop)
{
	const struct system_call unwrapped = call_unwrapped(tid, &cut->call), *call = &unwrapped;
	const struct transfer_call *transfer = call->result > 0 ? transfer_of(call) : NULL;
	struct system_call rest = *call;

	if (cut->deadline) {
		uint64_t now = clock_now();

		rest.arguments[TIMEOUT] =
			(cut->deadline - MIN(cut->deadline, now) + MILLISECOND - 1) / MILLISECOND;
	} else if (!transfer || !(cut->asked = rest_of(tid, call, transfer, &rest)) ||
		   !would_have_moved_all(tid, call, transfer)) {
		return false;
	}
	cut->is_inside = cut->was_cut = false;
	return !cut->is_given_up && is_unfelt(tid, stop) && cpu_repeat_call(tid, &rest);
}

/* Takes the result of the call that stood in. Returns whether there may be more to do. */
static bool end_rest(struct cut_call *cut, int64_t result)
{
	bool was_interrupted =
		result == -EINTR || (result <= -RESTART_FIRST && result >= -RESTART_FROM_BLOCK);

	if (cut->deadline)
		cut->call.result = result;
	else if (result > 0)
		cut->call.result += result;
	return was_interrupted ||
	       (!cut->deadline && result > 0 && ((uint64_t)result == cut->asked || cut->was_cut));
}

/* Takes up a call of the program's own. */
static void note_call(struct cut_call *cut, const struct system_call *call, const struct thread_stop *stop)
{
	const struct call_numbers restart = { SYS_restart_syscall, 0 };
	bool has_waited = stop->cause == STOP_SIGNAL && stop->blocked_since && call->result == -EINTR;

	if (call->result == -RESTART_FROM_BLOCK && !call_is(call, restart))
		cut->restarted = call->number;
	cut->call = *call;
	cut->deadline =
		has_waited && is_timed_epoll(call)
			? stop->blocked_since + (uint64_t)(int32_t)call->arguments[TIMEOUT] * MILLISECOND
			: 0;
}

void cut_call_mend(struct cut_call *cut, pid_t tid, const struct thread_stop *stop)
{
	struct system_call now;
	bool may_go_on = true;

	if (!cpu_read_call(tid, &now))
		return;
	cut->is_32_bit = now.is_32_bit;
	cut->is_finishing &= stop->cause != STOP_EVENT;
	if (stop->cause == STOP_EVENT || (!cut->is_finishing && now.number < 0))
		return;
	cut->was_cut |= stop->was_asked_for;
	if (stop->cause == STOP_SYSTEM_CALL && !cut->is_inside) {
		cut->is_inside = true;
		return;
	}
	if (stop->cause == STOP_SYSTEM_CALL)
		may_go_on = end_rest(cut, now.result);
	if (cut->is_finishing)
		cpu_write_call(tid, &cut->call);
	else
		note_call(cut, &now, stop);
	cut->is_finishing = may_go_on && begin_rest(cut, tid, stop);
	/* The kernel then starts the call again, unless a handler runs. */
	if (!cut->is_finishing && cut->call.result == -EINTR && stop->cause != STOP_JOB_CONTROL) {
		cut->call.result = -RESTART_WITHOUT_HANDLER;
		cpu_write_call(tid, &cut->call);
	}
}
