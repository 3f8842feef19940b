/* Wraps bytes in a small ELF file, for the tools that read nothing else: libdw and objdump. */
#pragma once

#include "base/buffer.h"
#include "binary/binary.h"

struct image_section {
	const char *name;
	uint64_t flags, address; /* SHF_ flags, and where it is loaded */
	struct span bytes;
};

/* Makes `out` an executable file that has these sections and no segments. */
void elf_image_write(struct buffer *out, struct binary_format format, const struct image_section *sections,
		     size_t count);
