/*
 * POWER. A prefixed instruction is matched as one word with the prefix in its upper half. Of the 64 vector
 * and floating-point registers only those are followed that pass arguments, and their neighbours.
 */
#pragma once

#include "isa/decoding/patterns.h"

enum { POWER_SP = 1, POWER_TOC, POWER_TP = 13, POWER_F0 = 32, POWER_V0 = 48, POWER_LR = 62, POWER_CTR };

/* Where an instruction's register fields begin. */
enum { RT = 21, RA = 16, RB = 11, RC = 6 };

/* The mask and the value of a pattern, by the form of its opcode. */
#define FORM(opcode, mask, value) UINT64_C(0xfc000000fc000000) | (mask), (uint64_t)(opcode) << 26 | (value)
#define D_FORM(opcode) FORM(opcode, 0, 0)
#define X_FORM(opcode, extended) FORM(opcode, 0x7fe, (extended) << 1)
#define X(extended) X_FORM(31, extended)
#define PREFIXED(type, opcode, mask) \
	UINT64_C(0xff80000000000000) | (mask), (UINT64_C(4) | (type)) << 56 | (uint64_t)(opcode) << 26

static inline uint8_t gpr(const struct insn_word *w, unsigned low)
{
	return field(w, low, 5);
}

/* In an address, r0 stands for zero. */
static inline uint8_t gpr_or_zero(const struct insn_word *w, unsigned low)
{
	return field(w, low, 5) ? field(w, low, 5) : REG_NONE;
}

/* The floating-point registers are the first 32 of these, and the vector registers the rest. */
static inline uint8_t vsr(unsigned number)
{
	if (number < 32)
		return number < POWER_V0 - POWER_F0 ? POWER_F0 + number : REG_OTHER;
	return number - 32 < POWER_LR - POWER_V0 ? POWER_V0 + number - 32 : REG_OTHER;
}

static inline bool is_pc_relative(const struct insn_word *w)
{
	return field(w, 52, 1);
}

static inline int64_t prefixed_displacement(const struct insn_word *w)
{
	int64_t displacement = signed_field(w, 32, 18) * 65536 + field(w, 0, 16);

	return is_pc_relative(w) ? (int64_t)word_relative(w, displacement) : displacement;
}

extern const struct pattern_list power_memory, power_data;
