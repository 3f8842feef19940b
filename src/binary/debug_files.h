/* What debuginfo/ needs of a binary: the files that hold its DWARF, or the lines that came with its code. */
#pragma once

#include "binary/binary.h"
#include "binary/elf/file.h"

/* The file that the bytes come from, or NULL. */
const struct elf_file *binary_code_file(const struct binary *binary);

/* The file that has the DWARF, or NULL. It is looked for on first use. */
const struct elf_file *binary_dwarf_file(struct binary *binary);

/*
 * The file that `dwarf` shares with others, as dwz makes it; to be closed by the caller. NULL if it names
 * none, or with a warning if that is not found.
 */
struct elf_file *binary_open_shared_dwarf(struct binary *binary, const struct elf_file *dwarf);

/* The root of the running process that the binary was found through, as in a container; or NULL. */
const char *binary_live_root(const struct binary *binary);

/* The path of a copy of a source file from a debuginfod server, to be freed; NULL if there is none. */
char *binary_fetch_source(struct binary *binary, const char *path);

/* The code from `address` up to the next entry, as a JIT compiler or the kernel describes it. */
struct code_line {
	uint64_t address;
	const char *file; /* NULL where a function ends */
	const char *text; /* the line itself, where it is recorded */
	uint32_t line;
};

/* In address order. */
const struct code_line *binary_code_lines(const struct binary *binary, size_t *count);
