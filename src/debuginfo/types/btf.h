/* Structs, prototypes and per-cpu variables from BTF, which a kernel carries even without its DWARF. */
#pragma once

#include "binary/kernel/btf_file.h"
#include "debuginfo/types/reader.h"

struct btf_types;

/* NULL if `file` is. Types are allocated in `arena`. */
struct btf_types *btf_types_create(const struct btf_file *file, struct binary_format format,
				   struct arena *arena);
void btf_types_destroy(struct btf_types *types);

/*
 * These give NULL for a name that is unknown, or that means several things. Of a module's function that
 * `is_local`, a namesake in the kernel says nothing.
 */
const struct prototype *btf_types_function(struct btf_types *types, const char *name, bool is_local);
const struct type *btf_types_variable(struct btf_types *types, const char *name);
const struct type *btf_types_definition(struct btf_types *types, const struct type *declaration);

/*
 * For a global that BTF does not describe: the struct of its size whose name ends its own, as with
 * `top_cpuset`, or that every kernel gives it, as with `pv_ops`. NULL if there is none.
 */
const struct type *btf_types_namesake(struct btf_types *types, const char *name, uint64_t size);

/* See type_reader_holders(). */
void btf_types_holders(struct btf_types *types, const struct type *type, bool by_pointer,
		       type_holders *holders);

/* See type_reader_structs(). */
void btf_types_named_like(struct btf_types *types, const char *name, type_holders *structs);
