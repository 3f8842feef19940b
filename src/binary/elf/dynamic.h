/*
 * A program runs without section headers, so some tools take them out. What the dynamic linker needs is
 * still there: the exported symbols and the relocations, by way of PT_DYNAMIC.
 */
#pragma once

#include "binary/elf/file.h"

bool elf_file_lacks_section_headers(const struct elf_file *file);

/* For such a file: adds a nameless section for each loaded segment and for each of those tables. */
void elf_file_infer_sections(struct elf_file *file);

/* The section of a symbol in such a file, whose own number for it means nothing. NULL if there is none. */
const struct elf_section *elf_file_inferred_section_at(const struct elf_file *file, uint64_t address);
