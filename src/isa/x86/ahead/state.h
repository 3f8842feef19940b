/*
 * A copy of an x86-64 thread's registers, on which its instructions are run. The x87 and MMX registers and
 * MXCSR are not here: hotlens has no use for its own meanwhile, so they stay in the processor.
 */
#pragma once

#include "base/util.h"

/* The integer registers are numbered as instructions encode them. Three more serve in addresses. */
enum {
	STATE_AX = 0,
	STATE_CX = 1,
	STATE_DX = 2,
	STATE_BX = 3,
	STATE_SP = 4,
	STATE_BP = 5,
	STATE_SI = 6,
	STATE_DI = 7,
	STATE_R12 = 12,
	STATE_ZERO = 16,
	STATE_FS_BASE,
	STATE_GS_BASE,
	STATE_INTEGERS,
};

enum {
	FLAG_CARRY = 1 << 0,
	FLAG_PARITY = 1 << 2,
	FLAG_ADJUST = 1 << 4,
	FLAG_ZERO = 1 << 6,
	FLAG_SIGN = 1 << 7,
	FLAG_DIRECTION = 1 << 10,
	FLAG_OVERFLOW = 1 << 11,
	FLAGS_ARITHMETIC = FLAG_CARRY | FLAG_PARITY | FLAG_ADJUST | FLAG_ZERO | FLAG_SIGN | FLAG_OVERFLOW,
};

enum { XMM_SIZE = 16, YMM_SIZE = 32, ZMM_SIZE = 64, LARGEST_OPERAND = 128 };

struct x86_registers {
	_Alignas(ZMM_SIZE) uint8_t vectors[32][ZMM_SIZE];
	uint64_t masks[8];
	uint64_t integers[STATE_INTEGERS];
	uint64_t flags; /* the arithmetic ones alone */
	uint64_t is_downward; /* the direction flag */
};

/* All the memory that a stub touches, besides the top of hotlens's stack. */
struct x86_state {
	struct x86_registers registers;
	_Alignas(ZMM_SIZE) uint8_t operand[LARGEST_OPERAND]; /* stands in for the one in memory */
	uint64_t own_stack_pointer; /* hotlens's, while an instruction has the thread's */
};
