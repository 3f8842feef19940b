/* BTF as libbpf has parsed it, with an index of its names. It never changes, so all threads share it. */
#pragma once

#include "base/reader.h"
#include "base/table.h"

struct btf;

struct btf_file {
	struct btf *btf; /* with the types of `base` too */
	const struct btf_file *base; /* the kernel's, on which a module's builds; or NULL */
	struct table names;
};

/* Parses BTF that builds on `base`, or stands alone if that is NULL. NULL if the bytes are not that. */
struct btf_file *btf_file_create(struct span bytes, const struct btf_file *base);
void btf_file_destroy(struct btf_file *file);

/*
 * The id of the struct, union, function or variable of that name and BTF_KIND; 0 if there is none, or several
 * differ. The base is asked last, and only `with_base`.
 */
uint32_t btf_file_named(const struct btf_file *file, const char *name, unsigned kind, bool with_base);
