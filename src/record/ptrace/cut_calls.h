/*
 * Hides from a program that a stop has cut a system call short. The kernel treats a stop as it does a signal,
 * and so it does a signal that the program ignores, once it is traced. Most calls are then restarted unseen.
 * Those that would fail with EINTR, such as epoll_wait, are restarted here. A blocking transfer that has
 * moved only a part of its bytes is made to move the rest, and then gets the registers and the result of one
 * call. This is for x86; elsewhere it does nothing.
 */
#pragma once

#include "record/ptrace/cpu.h"

/* One for each thread, zeroed at first. */
struct cut_call {
	bool is_finishing; /* the thread must stop at system calls, and must not be let go */
	bool is_given_up; /* set it to have `is_finishing` end as soon as the thread is told to stop */
	bool is_32_bit; /* as of its last stop */
	int64_t restarted; /* the number of the call that a restart_syscall of the thread stands for */

	/* Private. */
	struct system_call call; /* as the program made it, with the result so far */
	uint64_t asked; /* of the call that stands in for it */
	uint64_t deadline; /* of a call with a timeout, or 0 */
	bool is_inside, was_cut;
};

struct thread_stop {
	enum stop_cause {
		STOP_INTERRUPT,
		STOP_SIGNAL,
		STOP_SYSTEM_CALL,
		STOP_JOB_CONTROL,
		STOP_EVENT, /* a fork, an exec or an exit */
	} cause;
	int signal; /* for STOP_SIGNAL */
	bool was_asked_for;
	uint64_t blocked_since; /* if the thread is known to have just left a wait; or 0 */
};

/* Call it at every stop, before the thread goes on. */
void cut_call_mend(struct cut_call *cut, pid_t tid, const struct thread_stop *stop);
