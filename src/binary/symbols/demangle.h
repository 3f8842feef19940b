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

/* By its first letters alone. */
enum mangling mangling_of(const char *name);

/* To be freed. NULL if `name` is not mangled. `in_full` keeps the parameters, or a Rust name's hash. */
char *demangle(const char *name, bool in_full);
