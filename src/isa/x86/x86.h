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
bool x86_split_any(const struct isa *isa, struct span code, bool with_hidden_operands,
		   struct x86_parts *parts);

/* The same, several times faster, for the plain integer forms that make most code; false for others. */
bool x86_split_common(const struct isa *isa, struct span code, struct x86_parts *parts);

static inline bool x86_split(const struct isa *isa, struct span code, bool with_hidden_operands,
			     struct x86_parts *parts)
{
	return x86_split_common(isa, code, parts) || x86_split_any(isa, code, with_hidden_operands, parts);
}

/* Describes an instruction that has been split with its hidden operands. */
void x86_describe(const struct x86_parts *parts, uint64_t address, struct insn *insn);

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

static inline bool x86_is_x87(const struct x86_parts *parts)
{
	return parts->head.opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && (parts->head.opcode & 0xf8) == 0xd8;
}

/* objdump's name, without a size suffix. */
const char *x86_mnemonic_name(uint16_t mnemonic);

/* The prefixes that are words of their own, each with a space after it. */
void x86_add_prefixes(const struct x86_parts *parts, struct buffer *out);

/* Returns whether the name stands for the last operand too. */
bool x86_add_name(const struct x86_parts *parts, bool intel, struct buffer *out);

/* "fs" or the like, or NULL. */
const char *x86_segment_override(const struct x86_parts *parts);

/* Appends the mnemonic, a NUL and the operands. Returns where those begin. */
size_t x86_spell(const struct x86_parts *parts, const struct insn *insn, bool intel, struct buffer *out);
