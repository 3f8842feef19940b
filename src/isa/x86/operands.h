/*
 * The state in which an x86 instruction is described. Registers and accesses follow from its operands alone;
 * tables by mnemonic then add the effects of the instructions that move, add or mask values.
 */
#pragma once

#include "isa/decoding/describe.h"
#include "isa/x86/x86.h"

/* An operand as effects name it. A constant has the place REG_NONE. */
struct operand {
	int64_t constant;
	uint8_t place;
	uint8_t size;
	bool is_high_byte; /* %ah and its like */
};

struct decoding {
	struct insn *insn;
	const struct x86_parts *parts;
	struct operand operands[ZYDIS_MAX_OPERAND_COUNT]; /* without the mask register of AVX-512 */
	unsigned visible; /* how many of them the text shows */
	unsigned word; /* the size of a stack slot */
};

struct x86_description {
	void (*describe)(struct decoding *d, int argument);
	int argument;
};

#define ON(name, function, argument) [ZYDIS_MNEMONIC_##name] = { function, argument }

/* Fills `d`, and gives `insn` its accesses and the registers that it reads and writes. */
void x86_read_operands(struct decoding *d, const struct x86_parts *parts, struct insn *insn);

struct memory_access x86_address_of(const struct decoding *d, const ZydisDecodedOperandMem *memory);

/* Adds the effects of a move among vector registers, if the instruction is one. */
void x86_describe_vector(struct decoding *d);

static inline bool is_integer_register(struct operand operand)
{
	return operand.place < X86_XMM0;
}

/* Writing one or two bytes of a register leaves the rest as it was. */
static inline bool is_partial(struct operand operand)
{
	return is_integer_register(operand) && operand.size < 4;
}

/* The two sources of an instruction that may or may not name its destination apart from them. */
static inline struct operand first_source(const struct decoding *d, unsigned trailing)
{
	return d->operands[d->visible - trailing - 2];
}

static inline struct operand second_source(const struct decoding *d, unsigned trailing)
{
	return d->operands[d->visible - trailing - 1];
}

/* xor %eax,%eax and the like depend on nothing. */
static inline bool zeroes(struct decoding *d)
{
	struct operand to = d->operands[0], a = first_source(d, 0), b = second_source(d, 0);

	if (a.place != b.place || a.place >= REG_COUNT || is_partial(to) ||
	    d->parts->head.avx.mask.mode == ZYDIS_MASK_MODE_MERGING)
		return false;
	d->insn->reads = 0;
	insn_constant(d->insn, to.place, 0, to.size);
	return true;
}
