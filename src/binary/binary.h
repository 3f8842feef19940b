/*
 * The code behind one recorded mapping: its symbols and its bytes. Opening never fails. A binary that was not
 * found, or is not the one that was recorded, has no symbols and no bytes, and says why.
 *
 * An "address" is a link-time address of the ELF file, as objdump and DWARF have it. Once open, a binary may
 * be used from any thread.
 */
#pragma once

#include <time.h>

#include "base/arena.h"
#include "base/build_id.h"
#include "base/io/input_files.h"
#include "base/warnings.h"
#include "binary/elf/abi.h"
#include "binary/request.h"

/* Where to look for binaries, and what is known of the machine that recorded. Any string may be NULL. */
struct binary_search {
	const char *symfs, *buildid_dir, *vmlinux, *kallsyms;
	const char *const *folders; /* --search-path */
	size_t folder_count;
	const char *const *own_paths; /* --own */
	size_t own_path_count;
	bool ignore_vmlinux;
	bool stays_offline; /* no debuginfod server is asked */
	bool keep_mangled; /* --no-demangle */
	bool demangles_kernel;
	bool is_symfs_flat; /* it has the files without their folders */
	elf_abi_lookup *abi_of; /* without it, PLT entries have no names and modules are not relocated */

	const char *recording_path;
	const char *hostname, *os_release, *machine;
	const struct binary_request *kernel; /* the host kernel's own request, for its modules; may be NULL */
	struct span bpf_programs, bpf_types; /* the header's BPF_PROG_INFO and BPF_BTF sections */
	bool big_endian; /* the recording's byte order */
};

/* A function or a variable, and the addresses that it covers. */
struct symbol {
	uint64_t start, end;
	/* As in the symbol table. A PLT entry has its target's; a nameless function gets its address. */
	const char *raw_name;
	bool is_function, is_local, is_plt, is_nameless;
	uint8_t entry_offset; /* where calls from inside the binary enter, if not at `start` */

	/* Private. */
	bool is_weak, is_untyped;
	bool is_ifunc : 1, has_aliases : 1;
	uint32_t file; /* see struct symbol_table */
	uint32_t unwound_size; /* of the unwinding entry that starts here; 0 if there is none */
};

/* perf's build-id cache, to be freed; NULL if there is none. */
char *binary_cache_folder(const struct binary_search *search);

/* Opens binaries, from any thread, and remembers what it learns of the search folders. */
struct binary_finder;
struct binary;

/* `search` and `warnings` outlive the finder, and the finder its binaries. */
struct binary_finder *binary_finder_create(const struct binary_search *search, struct warnings *warnings);
void binary_finder_destroy(struct binary_finder *finder);

NEVER_NULL struct binary *binary_open(struct binary_finder *finder, const struct binary_request *request);
void binary_close(struct binary *binary);

/*
 * Why the code was not found, as a warning; NULL if it was. The text has the file, the build ids wanted and
 * seen, where it was looked for, and the option that helps. There may be symbols all the same, as from
 * kallsyms.
 */
const char *binary_problem(const struct binary *binary);

/* What it was opened by, and how it was looked for. */
const struct binary_request *binary_request_of(const struct binary *binary);
const struct binary_search *binary_search_of(const struct binary *binary);

/* The file that the bytes come from, or NULL. */
const char *binary_path(const struct binary *binary);

/* The perf-PID.map that the names were read from, or NULL. */
const char *binary_map_path(const struct binary *binary);

/* A file of the binary's that was written to since it was mapped, so that its bytes have changed; or NULL. */
const char *binary_rewritten_path(const struct binary *binary);

/* Adds the files that the binary was read from so far. */
void binary_list_inputs(const struct binary *binary, struct input_files *inputs);

/* How well it is known that the file which was found is the recorded code. */
enum binary_trust {
	TRUST_VERIFIED, /* by a build id; or there is no file to doubt */
	TRUST_PRESUMED, /* the file looks right; reject it if its samples do not fit the code */
	TRUST_NEEDS_PROOF, /* reject it unless enough samples show that they fit the code */
};
enum binary_trust binary_trust(const struct binary *binary);

/* Closes a binary that is not the recorded code, and returns an empty one. `why` follows its path. */
NEVER_NULL struct binary *binary_reject(struct binary *binary, const char *why);

/* The id of the file that was found; none if there is no file, or if it has none. */
struct build_id binary_build_id(const struct binary *binary);

/* A file that a binary was read from. A search folder serves it as ".build-id/12/3456/NAME". */
struct binary_cache_file {
	const char *name;
	struct span bytes;
	struct timespec modified; /* zero if it is no file's */
	mode_t mode; /* 0, which is for the owner alone, if it is no file's */
};

enum { BINARY_CACHE_FILES_MAX = 3 };

/* Stores its files, and returns how many. None if it was recorded without a build id. */
size_t binary_cache_files(struct binary *binary, struct binary_cache_file files[BINARY_CACHE_FILES_MAX]);

struct binary_format {
	uint16_t machine; /* of ELF; 0 if no file says */
	bool is_64_bit, big_endian;
	bool is_position_independent; /* if not, a plain constant in the code may be an address */
	bool is_kernel;
};
struct binary_format binary_format(const struct binary *binary);

/*
 * Turns a sampled position into an address of the binary. `offset` is an offset into the file; for a kernel
 * module, from where it was loaded; for the kernel, BPF, JIT code and anonymous memory, the run-time address.
 * With no file it is returned as it is.
 */
uint64_t binary_address(const struct binary *binary, uint64_t offset);

/* Code symbols in address order. They do not overlap: of aliases, the one that perf would show is kept. */
const struct symbol *binary_symbols(const struct binary *binary, size_t *count);
const struct symbol *binary_symbol_at(const struct binary *binary, uint64_t address);

/* The variable or other data at an address, or NULL. Their table is read on first use. */
const struct symbol *binary_object_at(struct binary *binary, uint64_t address);

/*
 * The raw name of what an address outside the binary lies in, and how far in: the kernel function that BPF
 * or a module calls, or JIT code of another generation. NULL if unknown.
 */
const char *binary_outside_name(struct binary *binary, uint64_t address, uint64_t *offset);

/* The value of a symbol of any type, or 0. The first question for each name walks the whole table. */
uint64_t binary_symbol_value(struct binary *binary, const char *raw_name);

/* The variable at an offset into the thread-local block, or NULL. */
const struct symbol *binary_thread_object_at(struct binary *binary, uint64_t offset);

/* The name to show, as perf shows it: demangled, without parameters. Made on first use. */
const char *binary_symbol_name(struct binary *binary, const struct symbol *symbol);

/* The same with its parameters, or a Rust name's hash, which tell overloads and instances apart. */
const char *binary_symbol_signature(struct binary *binary, const struct symbol *symbol);

/*
 * As reports show it: a C++ or D name with its parameters, a Rust name without its hash. Code that several
 * functions were folded into is "one (or other)", since nothing tells which of them ran.
 */
const char *binary_symbol_title(struct binary *binary, const struct symbol *symbol);

/* The other symbols at the start of a code symbol. Only their raw names are of use. */
const struct symbol *binary_symbol_aliases(const struct binary *binary, const struct symbol *symbol,
					   size_t *count);

/* Whether a linker has folded other functions into this one. Its lines may then be those of any of them. */
bool binary_symbol_is_folded(const struct binary *binary, const struct symbol *symbol);

/* Visits each local symbol in the symbol table, of code or data. */
typedef void local_symbol_visitor(void *context, const char *raw_name, uint64_t address);
void binary_visit_locals(const struct binary *binary, local_symbol_visitor *visit, void *context);

/* Whether Go's compiler made some of the code. */
bool binary_has_go(const struct binary *binary);

/* The source file that the symbol table gives for a local symbol, or NULL. */
const char *binary_symbol_file(const struct binary *binary, const struct symbol *symbol);

/*
 * The function that `symbol` is a part of, in `parts`: its main body, then its ".cold" parts. Returns how
 * many were stored, at least 1 and at most `room`.
 */
size_t binary_function_parts(struct binary *binary, const struct symbol *symbol, const struct symbol **parts,
			     size_t room);

/* The bytes from `address` to the end of its segment, code or data; empty if there are none. */
struct span binary_bytes(const struct binary *binary, uint64_t address);

/* Whether the kernel starts a program at this address. */
bool binary_is_entry_point(const struct binary *binary, uint64_t address);

enum code_kind {
	CODE_PLAIN,
	CODE_COMPACT, /* of an architecture's second instruction set, as Thumb is */
	CODE_DATA, /* constants that lie among the instructions */
};

/* What kind of bytes lie at `address`, by Arm's mapping symbols ($a, $t, $d) and their like. */
enum code_kind binary_code_kind(const struct binary *binary, uint64_t address);

struct binary_section {
	const char *name;
	struct range addresses;
	bool is_code, is_writable;
};

/* The loaded sections in address order. */
const struct binary_section *binary_sections(const struct binary *binary, size_t *count);
const struct binary_section *binary_section_at(const struct binary *binary, uint64_t address);

/* Whether the code's file or the debug file has a section of this name, loaded or not. */
bool binary_has_section(struct binary *binary, const char *name);

/* The BTF that describes a kernel or a module; NULL if there is none. */
const struct btf_file *binary_btf(struct binary *binary);

/* What the dynamic linker puts in a word of data, such as a GOT entry. */
struct binary_slot {
	const char *symbol; /* the raw name; NULL if the word is relative to the binary itself */
	uint64_t address; /* what the word points to, if that is in this binary, else 0 */
	bool is_thread_offset; /* `address` is an offset into the binary's thread-local block */
};

/* False if no dynamic relocation applies at `address`. */
bool binary_slot_at(struct binary *binary, uint64_t address, struct binary_slot *slot);

struct thread_block {
	uint64_t address; /* of its first copy, which split DWARF counts from */
	uint64_t size, alignment;
};

/* The block of thread-local variables; false if there is none. */
bool binary_thread_block(const struct binary *binary, struct thread_block *block);

/* A range of code whose exceptions go to `pad`. */
struct landing_pad {
	struct range calls;
	uint64_t pad;
};

/* Finds the landing pads of one part of a function in its exception table, and returns their number. */
size_t binary_landing_pads(struct binary *binary, const struct symbol *part, struct arena *arena,
			   struct landing_pad **pads);
