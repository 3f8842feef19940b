/* All that the rest of hotlens knows of an architecture: a constant table. No other folder names one. */
#pragma once

#include "isa/insn.h"

struct binary;
struct insn_walk;
struct isa_syntax;
struct pattern_list;

/* How functions are called. Lists of registers end with REG_NONE. */
struct abi {
	const uint8_t *integer_arguments, *float_arguments;
	uint8_t integer_result, second_result;
	/* where a large result's address is passed, unless it is the first argument */
	uint8_t result_address;
	uint8_t largest_register_result; /* a struct of more bytes is returned in memory */
	bool floats_shadow_integers; /* a floating-point argument uses up an integer register too */
	int16_t stack_arguments; /* where those that no register takes begin, from the CFA */
	int16_t entry_cfa; /* the CFA less the stack pointer, as a function is entered */
	uint64_t call_clobbers; /* the registers that a callee may change */
};

/* How frames are linked, in code that keeps them linked. */
enum frame_chain {
	FRAME_CHAIN_NONE, /* in no way that can be followed without call frame information */
	FRAME_CHAIN_RECORDS, /* the frame pointer points to the caller's, then the return address */
	FRAME_CHAIN_BELOW, /* the same pair lies just below where it points */
	FRAME_CHAIN_STACK, /* the stack pointer points to the caller's frame, with the return address */
};

struct isa {
	const char *name;
	uint16_t elf_machine;
	uint8_t pointer_size;
	uint8_t alignment; /* of instructions */
	bool big_endian;

	uint8_t stack_pointer, frame_pointer;
	uint8_t frame_chain;
	/* The table pointer is a register that globals are addressed from, such as POWER's TOC. */
	uint8_t link_register, thread_pointer, table_pointer; /* REG_NONE where there is none */
	uint64_t registers; /* the set of all that are followed */
	uint64_t integer_registers; /* those that can hold an address; none where there are no types */
	/* of the stack protector's value from the thread pointer; 0 if it is a global */
	int16_t canary_offset;
	bool thread_block_below; /* a program's thread-local block ends at the thread pointer */
	int16_t thread_block_offset; /* if not, it starts this far from it, rounded up to its alignment */
	uint16_t thread_offset_bias; /* what __tls_get_addr() adds to the offset that it is given */
	struct abi abi;
	const struct isa_syntax *spelling, *second_spelling; /* see architectures.h */

	/*
	 * What the table pointer holds throughout a binary's code, whatever instructions seem to put in it; 0
	 * if that is not known. NULL where there is no table pointer.
	 */
	uint64_t (*table_address)(struct binary *binary);

	/*
	 * Decodes the instruction at the start of `code`, which is not empty. Always fills `insn`, with a
	 * length of at least 1 and at most the size of `code`.
	 */
	void (*decode)(const struct isa *isa, struct span code, uint64_t address, struct insn *insn);

	/* Stands in for `decode` in a walk, where a meaning depends on more than the bytes. */
	void (*decode_in_context)(struct insn_walk *walk, struct insn *insn);

	const struct pattern_list *const *patterns; /* that `decode` goes by, up to a NULL; x86 has none */
	const char *(*mnemonic_name)(const struct isa *isa, uint16_t mnemonic);
	const char (*register_names)[8]; /* of those in `registers`, as assembly shows them */

	/* REG_OTHER for a register that is not followed. */
	uint8_t (*register_from_dwarf)(unsigned number);

	/* The number under which a sample holds an integer register; -1 if it cannot. */
	int (*perf_register)(uint8_t reg);
	uint8_t perf_program_counter;
	uint64_t return_address_tags; /* the bits of a saved return address that are no part of the address */
};

/* NULL for an architecture that hotlens cannot list. */
const struct isa *isa_for_elf(uint16_t machine, bool is_64_bit, bool big_endian);

/* By the name that `uname -m` prints, which is what a recording holds. NULL if unknown. */
const struct isa *isa_for_name(const char *machine);

static inline const char *isa_register_name(const struct isa *isa, uint8_t reg)
{
	return reg < REG_COUNT && isa->registers & BIT(reg) ? isa->register_names[reg] : "?";
}

/* An iterator over the instructions in a range of code. The caller fills the first four members. */
struct insn_walk {
	const struct isa *isa;
	struct binary *binary; /* may be NULL */
	struct span code; /* what is left of it */
	uint64_t address;
	uint32_t state; /* the decoder's own; 0 at the start */
};

/* Decodes the next instruction and steps over it. There must be code left. */
static inline void insn_walk_next(struct insn_walk *walk, struct insn *insn)
{
	assert(walk->code.size);
	if (walk->isa->decode_in_context)
		walk->isa->decode_in_context(walk, insn);
	else
		walk->isa->decode(walk->isa, walk->code, walk->address, insn);
	assert(insn->length && insn->length <= walk->code.size);
	walk->code.data += insn->length;
	walk->code.size -= insn->length;
	walk->address += insn->length;
}

/* What perf calls the registers that a sample can hold: in order, between spaces, and "-" for a gap. */
const char *isa_perf_registers(const struct isa *isa);
