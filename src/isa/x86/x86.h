/*
 * x86 in its 64- and 32-bit modes. Zydis takes the bytes apart; meaning.c says what the parts do, and text.c
 * spells them as objdump does.
 */
#pragma once

#include <Zydis/Zydis.h>

#include "base/buffer.h"
#include "isa/isa.h"

/* The integer registers are numbered as instructions encode them. */
enum { X86_AX, X86_CX, X86_DX, X86_BX, X86_SP, X86_BP, X86_SI, X86_DI, X86_R8, X86_R9, X86_R10, X86_R11 };
enum { X86_XMM0 = 16, X86_REGISTER_COUNT = X86_XMM0 + 32 };

struct x86_parts {
	ZydisDecodedInstruction head;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]; /* in Intel's order, the visible ones first */
};

/* False if `code` does not start with an instruction. */
bool x86_split(const struct isa *isa, struct span code, bool with_hidden_operands, struct x86_parts *parts);

void x86_decode(const struct isa *isa, struct span code, uint64_t address, struct insn *insn);

static inline bool x86_is_long_mode(const struct x86_parts *parts)
{
	return parts->head.machine_mode == ZYDIS_MACHINE_MODE_LONG_64;
}

static inline bool x86_is_string_operation(const struct x86_parts *parts)
{
	return parts->head.meta.category == ZYDIS_CATEGORY_STRINGOP ||
	       parts->head.meta.category == ZYDIS_CATEGORY_IOSTRINGOP;
}

static inline bool x86_is_vector_register(ZydisRegister reg)
{
	return reg >= ZYDIS_REGISTER_XMM0 && reg <= ZYDIS_REGISTER_ZMM31;
}

/* objdump's name, without a size suffix. */
const char *x86_mnemonic_name(uint16_t mnemonic);

/* Appends the mnemonic, a NUL and the operands. False if the bytes are no instruction. */
bool x86_format(const struct isa *isa, struct span code, const struct insn *insn, bool intel,
		struct buffer *out);
