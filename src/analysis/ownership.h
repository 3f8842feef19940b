/* Whether code or a type is the user's to change, or comes with the system or with a language. */
#pragma once

#include "code/types/typer.h"

/* A header of the system or of a toolchain, or a packaged source. `file` may be NULL. */
bool file_is_foreign(const struct source_file *file);

/* The kernel, or the library of a language or an allocator: code that works at the request of other code. */
bool request_is_runtime(const struct binary_request *request);

/* A program or a library that a distribution or a toolchain installed. */
bool image_is_foreign(const struct image *image);

/*
 * Of a bare struct of a layout. If only foreign binaries use it, it is foreign too, unless its source is here
 * as the user's own. For one thread, as typer_declared_at() is.
 */
bool type_is_foreign(struct typer *typer, const struct type *type, bool has_only_foreign_users);
