/* LLVM's C++ demangler, which knows the manglings of concepts, `requires` and all else since C++20. */
#pragma once

#include <stdbool.h>

/*
 * To be freed. NULL if `name` is not mangled, or would be absurdly long. A suffix such as ".cold" is left
 * out.
 */
char *demangle_with_llvm(const char *name, bool with_parameters);
