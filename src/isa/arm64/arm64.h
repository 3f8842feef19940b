/* The A64 instruction set. Its words are little-endian whatever the order of data. */
#pragma once

#include "isa/decoding/patterns.h"

enum { ARM64_FP = 29, ARM64_LR, ARM64_SP, ARM64_V0 };

/* Where an instruction's register fields begin. */
enum { RD = 0, RN = 5, RA = 10, RM = 16 };

/* The number 31 stands for the stack pointer in some fields and for zero in others. */
static inline uint8_t x_or_sp(const struct insn_word *w, unsigned low)
{
	return field(w, low, 5);
}

static inline uint8_t x_or_zero(const struct insn_word *w, unsigned low)
{
	return field(w, low, 5) == ARM64_SP ? REG_NONE : field(w, low, 5);
}

static inline uint8_t vector(const struct insn_word *w, unsigned low)
{
	return ARM64_V0 + field(w, low, 5);
}

extern const struct pattern_list arm64_memory, arm64_data;
