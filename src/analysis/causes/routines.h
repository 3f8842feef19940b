/* The functions of the languages' libraries and of the kernel whose names say what their time is for. */
#pragma once

#include "analysis/causes/cause.h"

/* Where a stack has several, the later in this list tells what was asked for. */
enum routine_kind {
	ROUTINE_NONE,
	ROUTINE_COMPUTE, /* arithmetic that no instruction does: a wide division, a power, a sine */
	ROUTINE_COPY,
	ROUTINE_FILL,
	ROUTINE_LOCK, /* it may well find the lock free */
	ROUTINE_WAIT, /* it runs only when threads get in each other's way */
	ROUTINE_ALLOCATE,
	ROUTINE_FREE,
	ROUTINE_GROW,
};

/* By a raw name, or that of an inlined function. `name` may be NULL. */
enum routine_kind routine_kind_of(const char *name);

/* For a name such as programs give to their own front for the allocator: xmalloc, PyMem_Free. May be NULL. */
enum routine_kind routine_wrapped_by(const char *name);

/* "write" for "__GI___libc_write"; NULL for a name that is mangled. */
const char *routine_plain_name(const char *name);

/* Which argument is a count of bytes, from 0; -1 if none is known to be. */
int routine_size_argument(const char *name);

enum kernel_entry { ENTRY_NONE, ENTRY_CALL, ENTRY_FAULT, ENTRY_INTERRUPT, ENTRY_IDLE, ENTRY_UNKNOWN };

/* What a kernel function on a stack says about why the kernel runs. */
enum kernel_entry kernel_entry_of(const char *name);

/* The name to show for what a call leads to; NULL if unknown. */
const char *routine_called(struct image *image, const struct insn *call);
