/*
 * The jit-PID.dump files in which JIT compilers log the code that they make. A compiler reuses addresses, so
 * the code is sorted into generations within which nothing overlaps. Each generation is a binary of its own,
 * whose addresses are those of run time.
 */
#pragma once

#include "binary/binary.h"

/* From `time` on, `addresses` held code of the binary {BINARY_JIT, the dump's path, `generation`}. */
struct jit_load {
	struct range addresses;
	uint64_t time;
	uint32_t generation;
};

struct jit_loads {
	const struct jit_load *items; /* by time */
	size_t count;
	bool in_cycles; /* times are the processor's time stamp counter, not CLOCK_MONOTONIC */
};

/* The .eh_frame of one function, and the address that its relative pointers count from. */
struct jit_frames {
	struct span bytes; /* empty if the compiler logged none */
	uint64_t address;
};

/* The frame rules that were logged for the code at `address`, in a binary of any kind. */
struct jit_frames jitdump_frames_at(const struct binary *binary, uint64_t address);

/* Whether a process that maps `path` announces a dump by it. */
bool jitdump_is_named(const char *path);

/*
 * The loads of the dump that `request` names, which live as long as the finder. None, and a warning, if the
 * dump cannot be read.
 */
struct jit_loads jitdump_loads(struct binary_finder *finder, const struct binary_request *request);
