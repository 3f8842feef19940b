/*
 * What short_names.c knows of libstdc++, libc++ and Rust's standard library. Names are looked up as they are
 * once their inline namespaces, or a well-known Rust type's module, are gone.
 *
 * A pattern is matched with arguments that are already shortened. Spaces and the suffixes of integers do not
 * count, and these signs are special:
 *
 *     $1   the template's first argument      ?   true or false, where the other arguments decide which
 *     %1   the same, made const               |   between alternatives
 */
#pragma once

#include "base/util.h"

enum { MOST_DEFAULT_ARGUMENTS = 8 };

struct template_defaults {
	const char *names; /* separated by spaces */
	unsigned required; /* how many arguments come before those with a default */
	const char *patterns[MOST_DEFAULT_ARGUMENTS];
};

/* NULL if it has no default arguments that we know. */
const struct template_defaults *template_defaults_of(const char *name, size_t length);

struct template_alias {
	const char *names;
	const char *pattern; /* of all its arguments */
	const char *alias; /* a "*" stands for what follows "std::basic_" in the name */
};

/* The next alias of the template after `previous`, or its first if that is NULL; NULL at the end. */
const struct template_alias *template_alias_after(const struct template_alias *previous, const char *name,
						  size_t length);

/* Whether the name, such as "std::__cxx11", is a namespace that source code leaves out. */
bool is_inline_namespace(const char *name, size_t length);

/* Whether every Rust programmer knows this path by its last word, as with "alloc::vec::Vec". */
bool is_well_known_rust_path(const char *name, size_t length);
