/*
 * What the source calls a function, in the languages whose symbols are shown as they are, or with a number
 * that the source does not have.
 */
#pragma once

#include "base/buffer.h"

/* Each makes `out` the name, or returns false if the symbol cannot be of that language. */

/* "module::procedure", from the symbol that gfortran, flang, Intel's, IBM's or Cray's compiler gives it. */
bool fortran_module_procedure(const char *symbol, struct buffer *out);

/* "dgemm" for "dgemm_". A C function may have such a name too. */
bool fortran_external_procedure(const char *symbol, struct buffer *out);

/* "package.subprogram" for "package__subprogram__2". A C function may have such a name too. */
bool ada_subprogram(const char *symbol, struct buffer *out);

/* The length of a demangled OCaml name, such as "List.map_261", without its changing number. */
size_t ocaml_name_length(const char *name);
