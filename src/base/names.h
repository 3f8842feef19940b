/* A set of strings that keeps one copy of each, so that equal strings are equal pointers. Zeroed is empty. */
#pragma once

#include "base/arena.h"
#include "base/table.h"

struct names {
	struct table by_hash;
	struct arena text;
};

/* `text` ends at its first NUL or after `length` bytes. The copy lives as long as the set. */
NEVER_NULL const char *names_intern_sized(struct names *names, const char *text, size_t length);
NEVER_NULL const char *names_intern(struct names *names, const char *text);

/* The new copy of a text that was not in the set; NULL if it was. */
const char *names_add_new(struct names *names, const char *text);

/* Adds nothing, so any number of threads may ask at once. */
bool names_contain(const struct names *names, const char *text);
void names_deinit(struct names *names);
