/*
 * What running ahead needs of the processor and the kernel that hotlens runs on: memory for stubs, a stopped
 * thread's registers, and a net under the stubs, any of which may raise a signal as its instruction would.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "isa/x86/ahead/stubs.h"

struct stub_host;

/* It serves the calling thread, which takes no other signals meanwhile. It sets up `stubs`. */
MUST_USE struct error *stub_host_create(struct stub_host **host, struct x86_stubs *stubs);
void stub_host_destroy(struct stub_host *host);

enum copy_result { COPY_MADE, COPY_NOT_NOW, COPY_NOT_64_BIT };

/* Copies a stopped thread's registers to the stubs' state. Not now, if its system call will start again. */
enum copy_result stub_host_copy_thread(struct stub_host *host, pid_t tid, uint64_t *pc);

/*
 * Calls `run` with that thread's x87 registers and MXCSR in the processor, so it must compute nothing in
 * floating point. False if it was cut short because a stub raised a signal.
 */
bool stub_host_run(struct stub_host *host, void (*run)(void *context), void *context);
