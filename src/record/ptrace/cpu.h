/* The registers and the frame-pointer chain of a thread that is stopped under ptrace. */
#pragma once

#include <sys/types.h>

#include "base/util.h"

enum { MAX_REGISTERS = 40, MAX_CHAIN = 127 };

struct cpu_state {
	uint64_t pc, stack_pointer, frame_pointer;
	uint64_t registers[MAX_REGISTERS]; /* those of cpu_register_mask(), in its order */
	uint16_t machine; /* of ELF */
	bool is_32_bit, is_in_system_call;
	bool is_resuming; /* its instruction was begun before: it took a fault, or it repeats. x86 alone tells
			   */
};

/* The registers that are read, in perf's numbering. 0 on an architecture that cannot be sampled. */
uint64_t cpu_register_mask(void);

bool cpu_read(pid_t tid, struct cpu_state *state);

/* For a thread that `is_resuming`: whether that is a repeated string operation. */
bool cpu_is_repeating(pid_t tid, const struct cpu_state *state);

/* The sampled address and then return addresses. Returns how many. */
size_t cpu_walk_frames(pid_t tid, const struct cpu_state *state, uint64_t chain[MAX_CHAIN]);

/*
 * A stop makes a few system calls, such as epoll_wait, fail with EINTR although no handler runs. This has the
 * kernel start such a call again, unless a handler does run.
 */
void cpu_restart_system_call(pid_t tid);
