/* A section as its reader wants it: inflated and, in an unlinked file, relocated. */
#pragma once

#include "binary/elf/file.h"

/* Whether a section needs neither, so that its bytes can be used where they lie. */
bool elf_contents_are_plain(const struct elf_file *file, const struct elf_section *section);

/* Its size when inflated; 0 if it claims more than it can hold. */
size_t elf_contents_size(const struct elf_file *file, const struct elf_section *section);

/* `out` has room for elf_contents_size(). False if the section is damaged or packed in an unknown way. */
bool elf_contents_read(const struct elf_file *file, const struct elf_section *section, uint8_t *out);
