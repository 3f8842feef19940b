/* The few names that are nearest to one that the user typed and that matched nothing. */
#pragma once

#include "base/error.h"

enum { NEAREST_SHOWN = 3 };

/* Zeroed but for `typed`, it has no names yet. */
struct nearest {
	const char *typed;
	struct near_name {
		const char *name;
		unsigned distance;
	} best[NEAREST_SHOWN];
};

/* `name` is that of a function or a type, and must outlive `nearest`. */
void nearest_offer(struct nearest *nearest, const char *name);

/* Adds `lead` and the names to the message, if there are any. */
MUST_USE struct error *nearest_append(struct error *error, const char *lead, const struct nearest *nearest);

/* "no KIND named 'TYPED' has samples", with the names. */
NEVER_NULL struct error *nearest_error(const struct nearest *nearest, const char *kind);
