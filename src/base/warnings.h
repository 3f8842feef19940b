/*
 * Warnings for the user, gathered from any thread and shown by the command. Each text is kept once, however
 * often it is raised. Like an error, a warning names the file, the cause and the remedy.
 */
#pragma once

#include <pthread.h>

#include "base/names.h"
#include "base/vec.h"

struct warnings {
	pthread_mutex_t lock;
	struct names texts;
	VEC(const char *) list;
	size_t taken; /* how many of the list warnings_take() has returned */
	size_t sorted_count; /* the length of the list when those that wait were last put in order */
};

void warnings_init(struct warnings *warnings);
void warnings_deinit(struct warnings *warnings);

PRINTF_LIKE(2, 3) void warnings_add(struct warnings *warnings, const char *format, ...);

/*
 * The next warning that was not taken before, or NULL. Those that wait come in alphabetical order, so that
 * the order does not depend on threads.
 */
const char *warnings_take(struct warnings *warnings);
