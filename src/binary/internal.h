/*
 * What the files of this folder share. Each kind of binary has a loader, which fills in a `struct binary`;
 * binary.c answers questions from what was filled in, whatever the kind.
 */
#pragma once

#include "binary/debug_files.h"
#include "binary/jit/jitdump.h"
#include "binary/symbols/table.h"

/* A file under a --search-path folder. */
struct folder_file {
	const char *path;
	struct build_id build_id;
	uint64_t inode;
};

typedef VEC(struct folder_file) folder_file_list;

struct binary_finder {
	const struct binary_search *search;
	struct warnings *warnings;
	char *cache_folder; /* perf's build-id cache; may be NULL */

	struct once folders_read, debuginfod_loaded, kernel_sought, btf_kernel_opened;
	folder_file_list folder_files;
	struct arena folder_paths;
	struct debuginfod *debuginfod;
	struct kernel_view *kernel;
	struct binary *btf_kernel; /* opened for the modules whose BTF builds on its own */

	pthread_mutex_t dumps_lock;
	struct table dumps;
};

/* Bytes that lie at consecutive addresses. */
struct region {
	uint64_t start;
	struct span bytes;
};

/* From `offset` on, a mapping's offsets stand for addresses from `address` on. */
struct placement {
	uint64_t offset, address;
};

/* From `address` on, the bytes are of this kind. */
struct code_mark {
	uint64_t address;
	enum code_kind kind;
};

/* A function that has an exception table. */
struct exception_table {
	struct range code;
	uint64_t table;
};

/* A word that the dynamic linker fills in. */
struct slot {
	uint64_t address;
	struct binary_slot contents;
	bool is_jump, is_indirect; /* a PLT entry jumps through it; `contents` is a resolver's address */
};

typedef VEC(struct slot) slot_list;

struct binary {
	struct binary_finder *finder;
	struct binary_request request;
	struct binary_format format;
	struct arena memory; /* used by the loader alone */
	const char *path;
	char *map_path, *problem;
	bool is_verified, needs_proof;
	const char *live_root; /* of the running process that it was found through; NULL if it was not */

	/* The files that were found. One may fill several roles, and any role may be empty. */
	VEC(struct elf_file *) files;
	struct elf_file *code, *symbol_file, *dwarf_file;
	struct build_id wanted_id;
	struct buffer rejections; /* the files that were seen and are not the one, in words */
	struct once dwarf_sought;

	VEC(struct placement) placements;
	VEC(struct region) regions;
	VEC(struct binary_section) sections;
	VEC(struct code_mark) marks;
	VEC(struct exception_table) exception_tables;
	VEC(struct logged_frames {
		struct range code;
		struct jit_frames frames;
	}) jit_frames;
	VEC(struct code_line) lines;
	struct names file_names; /* those of `lines` that lie in no input */
	struct symbol_table *symbols; /* `own_symbols`, or the kernel's list, which its modules share */
	struct symbol_table own_symbols;

	/* Of kernel code. */
	struct kernel_view *kernel; /* NULL if no kallsyms describes it */
	uint64_t kernel_bias; /* what makes an address one of `kernel`'s */
	struct range patched; /* the code that kcore holds, as it ran */
	struct buffer patched_bytes;
	struct btf_file *btf;

	struct once objects_read, slots_read, patched_read, btf_read;
	struct symbol_table objects;
	VEC(struct symbol) thread_objects; /* by offset */
	slot_list slots;
	pthread_mutex_t values_lock;
	VEC(struct symbol_value {
		char *name;
		uint64_t value;
	}) values; /* the few that were asked for */
};

/* The loaders. */
void load_program(struct binary *binary);
void load_vdso(struct binary *binary);
void load_kernel(struct binary *binary);
void load_module(struct binary *binary);
void load_bpf(struct binary *binary);
void load_perf_map(struct binary *binary);
void load_jit(struct binary *binary);

/* binary.c: adds a function that was made at run time, as a symbol and a section. `code` may be empty. */
void add_generated_function(struct binary *binary, const char *name, struct range addresses,
			    struct span code);

/* Call it when all of those are added. */
void finish_generated_code(struct binary *binary);

/* jit/jitdump.c */
void jitdumps_deinit(struct table *dumps);
const char *jit_outside_name(const struct binary *binary, uint64_t address, uint64_t *offset);

struct jit_code {
	const char *name;
	struct span bytes;
	struct span frames; /* its .eh_frame; may be empty */
	struct reader lines; /* from the number of entries on; empty if there are none */
	uint64_t first_address; /* where it was made, which its lines count from */
};

/* jit/lines.c: adds the lines of a function that lay at `address`. */
void add_jit_lines(struct binary *binary, const struct jit_code *code, uint64_t address, bool is_from_v8);

/* kernel/bpf.c */
const char *bpf_outside_name(struct binary *binary, uint64_t address, uint64_t *offset);

/* elf/load.c: sections, bytes and symbols, from the files that were found. */
void load_elf(struct binary *binary);
void sort_sections(struct binary *binary);

/* The file whose headers describe the binary; NULL if none was found. */
const struct elf_file *main_file(const struct binary *binary);

/* The pointer-sized word at an address, as it is in the code file; 0 if there is none. */
uint64_t word_in_file(const struct binary *binary, uint64_t address);

/* elf/symbols.c */
void read_code_symbols(struct binary *binary);
void read_data_symbols(struct binary *binary);

/* elf/eh_frame.c: adds a nameless symbol for each function that can be unwound; notes exception_tables. */
void read_unwind_entries(struct binary *binary);

/* elf/slots.c: reads them in address order. `for_calls` leaves out the relative ones, which serve no PLT. */
void read_slots(const struct binary *binary, bool for_calls, slot_list *slots);

/* elf/plt.c: to be called when the other symbols are added, and before they are settled. */
void add_plt_symbols(struct binary *binary);
