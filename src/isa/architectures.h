/* The tables that isa_for_elf() and isa_for_name() choose among, and what they share. */
#pragma once

#include "isa/text/disassembler.h"

/* capstone's numbers, plus one, which are the same in its versions 4 and 5. */
enum capstone_architecture {
	CAPSTONE_NONE,
	CAPSTONE_ARM,
	CAPSTONE_ARM64,
	CAPSTONE_MIPS,
	CAPSTONE_X86,
	CAPSTONE_POWER,
	CAPSTONE_SPARC,
	CAPSTONE_S390,
	CAPSTONE_M68K = 9,
	CAPSTONE_RISCV = 16,
};

enum capstone_mode {
	CAPSTONE_32_BIT = 1 << 2,
	CAPSTONE_64_BIT = 1 << 3,
	CAPSTONE_THUMB = 1 << 4,
	CAPSTONE_SPARC_V9 = 1 << 4,
	CAPSTONE_68040 = 1 << 5,
	CAPSTONE_RISCV_32 = 1 << 0 | 1 << 2, /* both with the compressed forms */
	CAPSTONE_RISCV_64 = 1 << 1 | 1 << 2,
};

/* How the back ends are asked for an encoding's text. Any string but the first may be NULL. */
struct isa_syntax {
	const char *triple; /* as in the name of a cross objdump */
	const char *llvm_target, *llvm_triple, *llvm_cpu, *llvm_features; /* those that LLVM 14 knows */
	const char *objdump_machine, *objdump_options;
	/* Applied to the text of every back end. */
	void (*amend)(struct insn_text *text, const struct insn *insn, struct arena *arena);
	enum capstone_architecture capstone;
	uint32_t capstone_mode;
	bool big_endian; /* the instructions are */
	bool is_x86; /* it has two syntaxes, and text of our own */
	bool has_state; /* one instruction changes the text of the next */
	bool length_unknown; /* what is decoded are units of a fixed size, not instructions */
};

extern const uint8_t isa_no_registers[];

/* For the tables of architectures that get a listing and no types. */
#define ISA_WITHOUT_TYPES \
	.thread_pointer = REG_NONE, .table_pointer = REG_NONE, \
	.abi = { .integer_arguments = isa_no_registers, \
		 .float_arguments = isa_no_registers, \
		 .integer_result = REG_NONE, \
		 .second_result = REG_NONE, \
		 .result_address = REG_NONE }

struct known_isa {
	const struct isa *isa;
	const char *machines; /* a pattern for what `uname -m` prints */
};

extern const struct isa isa_x86_64, isa_x32, isa_i386, isa_arm64, isa_arm64_big, isa_arm, isa_arm_big,
	isa_ppc64le, isa_ppc64, isa_ppc, isa_s390x, isa_s390, isa_riscv64, isa_riscv32;

/* Those with no decoder, up to an entry with no table. */
extern const struct known_isa plain_isas[];
