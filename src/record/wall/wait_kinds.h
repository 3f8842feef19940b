/* What a blocked thread waits for, as its system call tells. */
#pragma once

#include "perfdata/records/wait.h"
#include "record/ptrace/cpu.h"

/* `is_uninterruptible` is the state D. */
enum wait_kind wait_kind_of_call(const struct system_call *call, bool is_uninterruptible);

/* The address of the futex, or 0. */
uint64_t wait_futex_of_call(const struct system_call *call);

/* For WAIT_FUTEX: whether the call waits, and does not wake. */
bool futex_call_waits(const struct system_call *call);

/*
 * The owner that is written beside the futex, if that looks like a part of glibc's mutex, or of its
 * read-write lock while a writer has it; or 0. Other memory may look so too.
 */
pid_t wait_read_owner(pid_t tid, const struct system_call *call);
