/* Compilers copy and fill structs through vector registers, so pointers are followed in and out of them. */
#include "isa/x86/operands.h"

static void vector_xor(struct decoding *d, UNUSED int unused)
{
	zeroes(d);
}

static void write_all_vectors(struct decoding *d, UNUSED int unused)
{
	d->insn->writes |= REGISTERS(X86_XMM0, X86_REGISTER_COUNT - 1);
}

static bool is_masked(const struct decoding *d)
{
	return d->parts->head.avx.mask.mode > ZYDIS_MASK_MODE_DISABLED;
}

/* `width` is 0 for a whole vector. */
static void vector_move(struct decoding *d, int width)
{
	if (!is_masked(d))
		insn_copy(d->insn, d->operands[0].place, second_source(d, 0).place,
			  width ? width : d->operands[0].size);
}

static void pack(struct decoding *d, struct operand low, struct operand high, unsigned width)
{
	if (!is_masked(d))
		insn_compute(d->insn, EFFECT_PACK, d->operands[0].place, low.place, high.place, 0, width);
}

static void unpack(struct decoding *d, struct operand from, unsigned width)
{
	insn_compute(d->insn, EFFECT_UNPACK, d->operands[0].place, from.place, REG_NONE, 0, width);
}

static void interleave(struct decoding *d, int width)
{
	pack(d, first_source(d, 0), second_source(d, 0), (unsigned)width);
}

static void duplicate(struct decoding *d, int width)
{
	pack(d, d->operands[1], d->operands[1], (unsigned)width);
}

static void move_high_half(struct decoding *d, UNUSED int unused)
{
	if (d->operands[0].place == REG_MEMORY)
		unpack(d, d->operands[1], 8);
	else
		interleave(d, 8);
}

static void move_high_to_low(struct decoding *d, UNUSED int unused)
{
	unpack(d, second_source(d, 0), 8);
}

static void insert_element(struct decoding *d, int width)
{
	if (d->operands[d->visible - 1].constant == 1)
		pack(d, first_source(d, 1), second_source(d, 1), (unsigned)width);
}

static void extract_element(struct decoding *d, int width)
{
	if (d->operands[2].constant == 0)
		insn_copy(d->insn, d->operands[0].place, d->operands[1].place, (unsigned)width);
	else if (d->operands[2].constant == 1)
		unpack(d, d->operands[1], (unsigned)width);
}

#define ON_BOTH(name, function, argument) ON(name, function, argument), ON(V##name, function, argument)

static const struct x86_description meanings[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
	ON_BOTH(MOVD, vector_move, 4),	     ON_BOTH(MOVSS, vector_move, 4),
	ON_BOTH(MOVQ, vector_move, 8),	     ON_BOTH(MOVSD, vector_move, 8),
	ON_BOTH(MOVLPS, vector_move, 8),     ON_BOTH(MOVLPD, vector_move, 8),
	ON_BOTH(MOVUPS, vector_move, 0),     ON_BOTH(MOVAPS, vector_move, 0),
	ON_BOTH(MOVUPD, vector_move, 0),     ON_BOTH(MOVAPD, vector_move, 0),
	ON_BOTH(MOVDQU, vector_move, 0),     ON_BOTH(MOVDQA, vector_move, 0),
	ON(VMOVDQU8, vector_move, 0),	     ON(VMOVDQU16, vector_move, 0),
	ON(VMOVDQU32, vector_move, 0),	     ON(VMOVDQU64, vector_move, 0),
	ON(VMOVDQA32, vector_move, 0),	     ON(VMOVDQA64, vector_move, 0),
	ON_BOTH(PXOR, vector_xor, 0),	     ON_BOTH(XORPS, vector_xor, 0),
	ON_BOTH(XORPD, vector_xor, 0),	     ON(VPXORD, vector_xor, 0),
	ON(VPXORQ, vector_xor, 0),	     ON_BOTH(PUNPCKLQDQ, interleave, 8),
	ON_BOTH(UNPCKLPD, interleave, 8),    ON_BOTH(MOVLHPS, interleave, 8),
	ON_BOTH(PUNPCKLDQ, interleave, 4),   ON_BOTH(MOVDDUP, duplicate, 8),
	ON(VPBROADCASTQ, duplicate, 8),	     ON_BOTH(MOVHPS, move_high_half, 0),
	ON_BOTH(MOVHPD, move_high_half, 0),  ON_BOTH(MOVHLPS, move_high_to_low, 0),
	ON_BOTH(PINSRQ, insert_element, 8),  ON_BOTH(PINSRD, insert_element, 4),
	ON_BOTH(PEXTRQ, extract_element, 8), ON_BOTH(PEXTRD, extract_element, 4),
	ON(VZEROALL, write_all_vectors, 0),  ON(FXRSTOR, write_all_vectors, 0),
	ON(FXRSTOR64, write_all_vectors, 0), ON(XRSTOR, write_all_vectors, 0),
	ON(XRSTOR64, write_all_vectors, 0),
};

void x86_describe_vector(struct decoding *d)
{
	const struct x86_description *meaning = &meanings[d->parts->head.mnemonic];

	if (meaning->describe)
		meaning->describe(d, meaning->argument);
}
