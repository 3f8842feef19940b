/*
 * Whether code or a type is the user's to change, or comes with the system, a language or a dependency. Every
 * view that tells the two apart asks here, so --own reaches them all. Any thread may ask about code.
 */
#pragma once

#include "code/types/typer.h"

/* The higher, the more likely it is to be what the user came to change. */
enum owner_rank {
	RANK_RUNTIME, /* the kernel, or a language's library */
	RANK_HEADER, /* what such a library, or a dependency, put into another binary */
	RANK_INSTALLED, /* a library */
	RANK_PROGRAM, /* one that is installed: the user's, unless it calls code of a higher rank */
	RANK_OWN,
};

/* Of the code that `file` put into `image`. Without a file, of the binary as a whole. */
enum owner_rank source_rank(struct image *image, const struct source_file *file);

/* A header of the system or of a toolchain, or the source of a dependency. `file` may be NULL. */
bool file_is_foreign(const struct source_file *file);

/* The kernel, or the library of a language or an allocator: code that works at the request of other code. */
bool request_is_runtime(const struct binary_request *request);

/* A program or a library that a distribution, a toolchain or a package manager installed. */
bool image_is_foreign(struct image *image);

/*
 * Of a bare struct of a layout. If only foreign binaries use it, it is foreign too, unless its source is here
 * as the user's own. For one thread, as typer_declared_at() is.
 */
bool type_is_foreign(struct typer *typer, const struct type *type, bool has_only_foreign_users);
