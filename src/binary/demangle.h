/* C++ and Rust names, as their authors wrote them. */
#pragma once

#include "base/util.h"

/* To be freed. NULL if `name` is not mangled. `in_full` keeps the parameters, or a Rust name's hash. */
char *demangle(const char *name, bool in_full);
