#include "isa/x86/x86.h"

#include <elf.h>

#include "isa/architectures.h"
#include "isa/decoding/describe.h"
#include "isa/decoding/patterns.h"

/* clang-format off */
static const char register_names_64[][8] = {
	"%rax", "%rcx", "%rdx", "%rbx", "%rsp", "%rbp", "%rsi", "%rdi",
	"%r8", "%r9", "%r10", "%r11", "%r12", "%r13", "%r14", "%r15", NAMES_0_TO_31("%xmm"),
};
static const char register_names_32[][8] = {
	"%eax", "%ecx", "%edx", "%ebx", "%esp", "%ebp", "%esi", "%edi", [X86_XMM0] = NAMES_0_TO_31("%xmm"),
};
/* clang-format on */

static const char *mnemonic_name(UNUSED const struct isa *isa, uint16_t mnemonic)
{
	return x86_mnemonic_name(mnemonic);
}

static uint8_t register_from_dwarf_64(unsigned number)
{
	static const uint8_t first[] = { X86_AX, X86_DX, X86_CX, X86_BX, X86_SI, X86_DI, X86_BP, X86_SP };

	if (number < 16)
		return number < ARRAY_SIZE(first) ? first[number] : number;
	if (number >= 17 && number <= 32)
		return X86_XMM0 + number - 17;
	return number >= 67 && number <= 82 ? X86_XMM0 + 16 + number - 67 : REG_OTHER;
}

static uint8_t register_from_dwarf_32(unsigned number)
{
	if (number < 8)
		return number;
	return number >= 21 && number <= 28 ? X86_XMM0 + number - 21 : REG_OTHER;
}

static int perf_register(uint8_t reg)
{
	static const uint8_t first[] = { 0, 2, 3, 1, 7, 6, 4, 5 };

	return reg < ARRAY_SIZE(first) ? first[reg] : reg < X86_XMM0 ? reg + 8 : -1;
}

static const uint8_t integer_arguments[] = { X86_DI, X86_SI, X86_DX, X86_CX, X86_R8, X86_R9, REG_NONE };
static const uint8_t float_arguments[] = { X86_XMM0,	 X86_XMM0 + 1, X86_XMM0 + 2,
					   X86_XMM0 + 3, X86_XMM0 + 4, X86_XMM0 + 5,
					   X86_XMM0 + 6, X86_XMM0 + 7, REG_NONE };

#define SPELLING(name, bits) \
	{ \
		.triple = name, .llvm_target = "X86", .capstone = CAPSTONE_X86, .capstone_mode = bits, \
		.is_x86 = true \
	}

static const struct isa_syntax spelling_64 = SPELLING("x86_64-linux-gnu", CAPSTONE_64_BIT);
static const struct isa_syntax spelling_32 = SPELLING("i686-linux-gnu", CAPSTONE_32_BIT);

#define VECTOR_REGISTERS REGISTERS(X86_XMM0, X86_REGISTER_COUNT - 1)

#define EVERY_MODE \
	.alignment = 1, .stack_pointer = X86_SP, .frame_pointer = X86_BP, \
	.frame_chain = FRAME_CHAIN_RECORDS, .link_register = REG_NONE, .thread_pointer = REG_NONE, \
	.table_pointer = REG_NONE, .thread_block_below = true, .perf_register = perf_register, \
	.perf_program_counter = 8, .decode = x86_decode, .mnemonic_name = mnemonic_name

#define LONG_MODE \
	.elf_machine = EM_X86_64, .spelling = &spelling_64, \
	.registers = REGISTERS(0, 15) | VECTOR_REGISTERS, .integer_registers = REGISTERS(0, 15), \
	.register_names = register_names_64, .register_from_dwarf = register_from_dwarf_64, \
	.abi = { \
		.integer_arguments = integer_arguments, \
		.float_arguments = float_arguments, \
		.integer_result = X86_AX, \
		.second_result = X86_DX, \
		.result_address = REG_NONE, \
		.largest_register_result = 16, \
		.entry_cfa = 8, \
		.call_clobbers = REGISTERS(X86_AX, X86_DX) | REGISTERS(X86_SI, X86_R11) | VECTOR_REGISTERS, \
	}

const struct isa isa_x86_64 = {
	.name = "x86-64", .pointer_size = 8, .canary_offset = 0x28, EVERY_MODE, LONG_MODE
};
const struct isa isa_x32 = { .name = "x32", .pointer_size = 4, .canary_offset = 0x18, EVERY_MODE, LONG_MODE };

const struct isa isa_i386 = {
	.name = "i386",
	.elf_machine = EM_386,
.spelling = &spelling_32,
	.pointer_size = 4,
	.registers = REGISTERS(0, 7) | VECTOR_REGISTERS,
	.integer_registers = REGISTERS(0, 7),
	.canary_offset = 0x14,
	.abi = {
		.integer_arguments = isa_no_registers,
		.float_arguments = isa_no_registers,
		.integer_result = X86_AX,
		.second_result = X86_DX,
		.result_address = REG_NONE,
		.entry_cfa = 4,
		.call_clobbers = REGISTERS(X86_AX, X86_DX) | VECTOR_REGISTERS,
	},
	.register_names = register_names_32,
	.register_from_dwarf = register_from_dwarf_32,
	EVERY_MODE,
};
