/*
 * Types from BTF, which a kernel carries even where its DWARF is not installed: structs, prototypes and
 * per-cpu variables.
 */
#pragma once

#include "debuginfo/types/reader.h"

struct btf_types;

/* NULL unless the bytes are BTF that stands on its own. Types are allocated in `arena`. */
struct btf_types *btf_types_create(struct span bytes, struct binary_format format, struct arena *arena);
void btf_types_destroy(struct btf_types *types);

/* These give NULL for a name that is unknown, or that means several things. */
const struct prototype *btf_types_function(struct btf_types *types, const char *name);
const struct type *btf_types_variable(struct btf_types *types, const char *name);
const struct type *btf_types_definition(struct btf_types *types, const struct type *declaration);
