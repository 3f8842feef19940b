/* C++, Rust, D and OCaml names, as their authors wrote them. */
#pragma once

#include "base/util.h"

enum mangling {
	MANGLING_NONE,
	MANGLING_ITANIUM, /* of C++, and Rust's older one */
	MANGLING_RUST,
	MANGLING_D,
	MANGLING_OCAML,
};

/* How a name is mangled, judged by its first letters alone. */
enum mangling mangling_of(const char *name);

/* The demangled name, to be freed; NULL if it is not mangled. `in_full` keeps parameters and Rust's hash. */
char *demangle(const char *name, bool in_full);

/* The same, as rows and lines show a function: with C++'s parameters, and without Rust's hash. */
char *demangle_as_title(const char *name);
