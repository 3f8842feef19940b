/*
 * z/Architecture. An instruction of two, four or six bytes is matched as a word of 48 bits, filled up with
 * zeros. Most come in many formats: the format finds the operands, and the pattern's argument says what is
 * done to them.
 */
#pragma once

#include "isa/decoding/patterns.h"

/* The last is no register of the machine: it holds the target of a branch that adds up its address. */
enum { S390_FP = 11, S390_RETURN = 14, S390_SP, S390_V0, S390_TARGET = S390_V0 + 32 };

/* Where the usual register fields begin. */
enum { R1 = 36, R2 = 32, B2 = 28 };

/* The mask and the value of a pattern, by where the second part of its opcode lies. */
#define OP16_GROUP(mask, both) (uint64_t)(mask) << 32, (uint64_t)(both) << 32
#define OP8(first) OP16_GROUP(0xff00, (first) << 8)
#define OP12(first, second) OP16_GROUP(0xff0f, (first) << 8 | (second))
#define OP16(both) OP16_GROUP(0xffff, both)
#define ENDS_GROUP(first, mask, last) UINT64_C(0xff) << 40 | (mask), (uint64_t)(first) << 40 | (last)
#define RXY(last) ENDS_GROUP(0xe3, 0xff, last)
#define VRX(last) ENDS_GROUP(0xe7, 0xff, last)
#define RSY(last) ENDS_GROUP(0xeb, 0xff, last)
#define RIE(last) ENDS_GROUP(0xec, 0xff, last)
#define RXE(last) ENDS_GROUP(0xed, 0xff, last)

/* The operations, in the low byte of an argument, are the kinds of effect and these. */
enum s390_operation {
	LOAD = 32,
	STORE,
	LOAD_IF,
	STORE_IF,
	CHANGE, /* the first operand becomes something else */
	CHANGE_PAIR, /* and so does its neighbour */
	OVERWRITE, /* the second operand does */
	READ, /* neither does */
};

/* The rest of an argument: the size of the second operand, whether the result has 64 bits, and so on. */
#define BYTES(count) ((count) << 8)
enum { WIDE = 1 << 16, SIGNED = 1 << 17, FLOAT = 1 << 18, ATOMIC = 1 << 19 };

/* Sizes, by the letters that mnemonics have for them; W is a word. */
enum { B = BYTES(1), H = BYTES(2), W = BYTES(4), G = BYTES(8) | WIDE, GF = W | WIDE, GH = H | WIDE };
enum { E = BYTES(4) | FLOAT, D = BYTES(8) | FLOAT };

static inline uint8_t gpr(const struct insn_word *w, unsigned low)
{
	return field(w, low, 4);
}

/* In an address, register 0 stands for zero. */
static inline uint8_t gpr_or_zero(const struct insn_word *w, unsigned low)
{
	return field(w, low, 4) ? field(w, low, 4) : REG_NONE;
}

/* The fifth bit of its number lies near the end of the instruction. */
static inline uint8_t vector(const struct insn_word *w, unsigned low)
{
	return S390_V0 + 16 * field(w, low == R1 ? 11 : 10, 1) + field(w, low, 4);
}

static inline int64_t short_displacement(const struct insn_word *w)
{
	return field(w, 16, 12);
}

/* Of a format that has eight more bits in its six-byte version. */
static inline int64_t displacement(const struct insn_word *w)
{
	return signed_field(w, 8, 8) * 4096 + short_displacement(w);
}

static inline int64_t immediate(const struct insn_word *w, unsigned low, unsigned count)
{
	return w->argument & SIGNED ? signed_field(w, low, count) : field(w, low, count);
}

static inline unsigned operation_of(const struct insn_word *w)
{
	return w->argument & 0xff;
}

static inline unsigned size_of(const struct insn_word *w)
{
	return w->argument >> 8 & 0xff;
}

static inline unsigned width_of(const struct insn_word *w)
{
	return w->argument & WIDE ? 8 : 4;
}

/* The register of the field, in the file that the argument names. */
static inline uint8_t data_register(const struct insn_word *w, unsigned low)
{
	return (w->argument & FLOAT ? S390_V0 : 0) + field(w, low, 4);
}

/* Does the argument's operation: first = source OP second. `constant` stands for a second of REG_NONE. */
void s390_operate(const struct insn_word *w, uint8_t first, uint8_t source, uint8_t second, int64_t constant);

extern const struct pattern_list s390_memory, s390_registers;
