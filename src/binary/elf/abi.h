/*
 * What differs between architectures in an ELF file: relocation types, PLT entries, symbol conventions. The
 * tables are in isa/, with all else that names an architecture; they come here through `struct
 * binary_search`.
 */
#pragma once

#include "base/util.h"

/* How a relocation of an unlinked file, such as a kernel module, changes a word. */
struct relocation_rule {
	uint32_t type; /* 0 ends a list */
	enum relocation_action { RELOCATE_SET, RELOCATE_DISTANCE, RELOCATE_ADD, RELOCATE_SUBTRACT } action;
	uint8_t size; /* of the word, in bytes */
	uint8_t shift; /* the value is shifted right by this */
	uint32_t mask; /* the bits of the word that take it; 0 for all */
};

struct binary;

struct plt_site {
	struct span code;
	uint64_t address;
	uint64_t got; /* what entries count from, where that is a register */
	bool big_endian;
};

struct elf_abi {
	/* Types of dynamic relocations. */
	uint32_t relative, indirect, jump_slot, thread_offset;
	const struct relocation_rule *rules;

	uint8_t (*entry_offset)(uint8_t st_other); /* see `struct symbol`; may be NULL */

	/*
	 * If a PLT entry starts `site.code`, returns its length up to its jump, and sets the slot that it
	 * jumps through; else 0. Entries start at multiples of `plt_alignment`.
	 */
	size_t (*plt_entry)(struct plt_site site, uint64_t *slot);
	uint8_t plt_alignment;
	bool has_plt_in_text; /* entries lie among the functions */
	uint16_t got_bias; /* of the register that entries count from */

	/* How far the code at `address` reaches, by its jumps and returns; at most `room`. May be NULL. */
	uint64_t (*routine_size)(struct binary *binary, uint64_t address, uint64_t room);

	bool has_mapping_symbols; /* names that start with '$' mark what kind of bytes follow */
	bool odd_means_compact; /* a function's odd address stands for the second instruction set */
	bool is_64_bit; /* for code that comes with no ELF header */
	uint16_t machine;
};

/* NULL for an unknown machine. */
typedef const struct elf_abi *elf_abi_lookup(uint16_t machine);
