/* A system call's numbers: this machine's, and that of 32-bit x86, whose programs run on x86-64. */
#pragma once

#include <sys/syscall.h>

#include "record/ptrace/cpu.h"

enum { NO_CALL = -2 };

struct call_numbers {
	int16_t native, i386;
};

/* The call that a socketcall of 32-bit x86 stands for; any other as it is. */
struct system_call call_unwrapped(pid_t tid, const struct system_call *call);

static inline bool call_is(const struct system_call *call, struct call_numbers numbers)
{
	return call->number == (call->is_32_bit ? numbers.i386 : numbers.native);
}
