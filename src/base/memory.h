/*
 * Allocation that cannot fail: when memory runs out the program says so and exits. A size that comes from an
 * input is checked against that input, or against a stated limit, before it gets here.
 */
#pragma once

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/util.h"

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

__attribute__((noreturn)) void memory_exhausted(void);

/*
 * Makes a library's call that gives 0 or NULL on failure, and ends the program if the cause is a lack of
 * memory, which must not pass for bad input.
 */
#define UNLESS_EXHAUSTED(call) \
	({ \
		errno = 0; \
		__auto_type result_ = (call); \
		if (!result_ && errno == ENOMEM) \
			memory_exhausted(); \
		result_; \
	})

/* For the start of the program: has the allocator keep what is freed, since new pages are slow to get. */
void memory_tune(void);

/* The physical memory of this machine, in bytes. */
uint64_t memory_of_machine(void);

/*
 * Prepares the calling thread's heap for much work. malloc extends a heap a few pages at a time, each with a
 * system call and a fault; this leaves it long, untouched, and fit for huge pages.
 */
void memory_widen_heap(void);

NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *block, size_t size); /* libiberty calls this, and xmalloc() */
NEVER_NULL void *xreallocarray(void *block, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL PRINTF_LIKE(1, 2) char *xasprintf(const char *format, ...);
NEVER_NULL PRINTF_LIKE(1, 0) char *xvasprintf(const char *format, va_list arguments);

/* In a function like printf(): declares `text` as its formatted arguments, to be freed. */
#define FORMAT_ARGUMENTS(text, format) \
	va_list arguments; \
	va_start(arguments, format); \
	char *text = xvasprintf(format, arguments); \
	va_end(arguments)
