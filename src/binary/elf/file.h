/*
 * One ELF file of either class and byte order. All that libelf would do lazily is done on opening, so that
 * any thread may then read it. The sections of an unlinked file get the addresses that the kernel's module
 * loader would give them, counted from 0.
 */
#pragma once

#include <gelf.h>

#include "base/build_id.h"
#include "base/io/file.h"
#include "base/reader.h"
#include "base/vec.h"
#include "binary/binary.h"
#include "binary/elf/abi.h"

/* An unlinked file's undefined symbols are put this far apart, so that an addend stays within its symbol. */
enum { IMPORT_SIZE = 4096 };

struct elf_section {
	const char *name;
	GElf_Shdr header;
	struct span bytes; /* as in the file; empty if they are not there */
	Elf_Data *entries; /* of a table of symbols, relocations or dynamic tags */
};

struct elf_file {
	char *path;
	struct span bytes;
	struct mapped_file mapping;
	struct buffer inflated;
	Elf *elf;
	GElf_Ehdr header;
	const struct elf_abi *abi; /* never NULL */
	struct build_id build_id;
	struct span whole_build_id;
	VEC(struct elf_section) sections;
	VEC(GElf_Phdr) segments;
	uint64_t imports_start;
};

bool elf_is_magic(struct span bytes);

/* These give NULL for what is not ELF. A module may be compressed as a whole. `abi_of` may be NULL. */
struct elf_file *elf_file_open(const char *path, elf_abi_lookup *abi_of);
struct elf_file *elf_file_of_bytes(const char *name, struct span bytes, elf_abi_lookup *abi_of);
void elf_file_close(struct elf_file *file);

/* As elf_file_open(), but NULL too for a file that does not have this build id. */
struct elf_file *elf_file_open_build(const char *path, const struct build_id *id, elf_abi_lookup *abi_of);

/* Takes a part of the file out of resident memory, if it can be read back. */
void elf_file_evict(const struct elf_file *file, struct span part);

static inline bool elf_file_is_big_endian(const struct elf_file *file)
{
	return file->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

static inline unsigned elf_file_word_size(const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

static inline struct binary_format elf_file_format(const struct elf_file *file)
{
	return (struct binary_format){ file->header.e_machine, elf_file_word_size(file) == 8,
				       elf_file_is_big_endian(file),
				       .is_position_independent = file->header.e_type == ET_DYN };
}

static inline struct reader elf_file_reader(const struct elf_file *file, struct span bytes)
{
	return reader_of(bytes, elf_file_is_big_endian(file));
}

static inline struct range elf_section_addresses(const struct elf_section *section)
{
	return (struct range){ section->header.sh_addr, section->header.sh_addr + section->header.sh_size };
}

/* These give NULL if there is no such section, or if the file lacks its bytes. `file` may be NULL. */
const struct elf_section *elf_file_section(const struct elf_file *file, const char *name);
const struct elf_section *elf_file_section_of_type(const struct elf_file *file, uint32_t type);

/* ".debug_NAME", or ".zdebug_NAME" as old tools call a compressed one. */
const struct elf_section *elf_file_debug_section(const struct elf_file *file, const char *name);

/* NULL if there is no such index. */
const struct elf_section *elf_file_section_at(const struct elf_file *file, size_t index);
const GElf_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type);

/* As many of a segment's bytes as the file has. */
static inline struct span elf_file_segment_bytes(const struct elf_file *file, const GElf_Phdr *segment)
{
	struct span rest = span_from(file->bytes, segment->p_offset);

	return (struct span){ rest.data, MIN(rest.size, segment->p_filesz) };
}

/* False for a file that keeps only the debug data. */
bool elf_file_has_code(const struct elf_file *file);
bool elf_file_has_dwarf(const struct elf_file *file);

/* DWARF 5's link to the debug data that binaries share. The checksum serves as that file's build id. */
struct elf_supplement {
	bool is_this_file;
	const char *path;
	struct span checksum;
};

/* False if there is no .debug_sup, or a damaged one. */
bool elf_file_supplement(const struct elf_file *file, struct elf_supplement *supplement);

/* The value of a tag of the dynamic section, or 0. */
uint64_t elf_file_dynamic(const struct elf_file *file, int64_t tag);

struct elf_symbol {
	const char *name;
	GElf_Sym entry;
	uint64_t address;
	const struct elf_section *section; /* NULL if it is undefined or absolute */
};

/* Reads a symbol by its index. False past the end of `table`, which may be NULL. */
bool elf_file_symbol(const struct elf_file *file, const struct elf_section *table, size_t index,
		     struct elf_symbol *symbol);

/* Reads a relocation by its index; false past the end. One that has no addend gets 0. */
bool elf_section_relocation(const struct elf_section *table, size_t index, GElf_Rela *relocation);

/* The GNU build id in a series of ELF notes; empty if there is none. */
struct span elf_notes_build_id(struct reader notes);
