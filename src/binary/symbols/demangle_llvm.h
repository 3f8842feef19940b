/* LLVM's C++ demangler, which knows the manglings of concepts, `requires` and all else since C++20. */
#pragma once

#include <stdbool.h>

/* To be freed; without a suffix such as ".cold". NULL if `name` is not mangled, or absurdly long. */
char *demangle_with_llvm(const char *name, bool with_parameters);
