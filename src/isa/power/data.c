/* Arithmetic, logic and moves. Arithmetic writes RT; logic reads that field and writes RA. */
#include "isa/power/power.h"

enum { SHIFTED = 1 << 8 }; /* beside the kind of an effect: the immediate is the upper half of a word */

static void add_immediate(const struct insn_word *w)
{
	insn_add(w->insn, gpr(w, RT), gpr_or_zero(w, RA), signed_field(w, 0, 16) * (w->argument ? 65536 : 1),
		 8);
}

static void add_carrying(const struct insn_word *w)
{
	insn_add(w->insn, gpr(w, RT), gpr(w, RA), signed_field(w, 0, 16), 8);
}

static void add_prefixed(const struct insn_word *w)
{
	if (is_pc_relative(w))
		insn_address(w->insn, gpr(w, RT), (uint64_t)prefixed_displacement(w), 8);
	else
		insn_add(w->insn, gpr(w, RT), gpr_or_zero(w, RA), prefixed_displacement(w), 8);
}

static void add_to_pc(const struct insn_word *w)
{
	int64_t upper = sign_extend(field(w, 6, 10) << 6 | field(w, 16, 5) << 1 | field(w, 0, 1), 16);

	insn_address(w->insn, gpr(w, RT), word_relative(w, upper * 65536 + 4), 8);
}

static void add(const struct insn_word *w)
{
	insn_compute(w->insn, EFFECT_SUM, gpr(w, RT), gpr(w, RA), gpr(w, RB), 0, 8);
}

static void subtract_from(const struct insn_word *w)
{
	insn_compute(w->insn, EFFECT_SUBTRACT, gpr(w, RT), gpr(w, RB), gpr(w, RA), 0, 8);
}

static void subtract_from_constant(const struct insn_word *w)
{
	insn_compute(w->insn, EFFECT_SUBTRACT, gpr(w, RT), REG_NONE, gpr(w, RA),
		     w->argument ? signed_field(w, 0, 16) : 0, 8);
}

static void multiply_immediate(const struct insn_word *w)
{
	insn_compute(w->insn, EFFECT_MULTIPLY, gpr(w, RT), gpr(w, RA), REG_NONE, signed_field(w, 0, 16), 8);
}

static void multiply(const struct insn_word *w)
{
	insn_product(w->insn, gpr(w, RT), gpr(w, RA), gpr(w, RB), w->argument ? gpr(w, RC) : REG_NONE, 8);
}

static void logic_immediate(const struct insn_word *w)
{
	enum effect_kind kind = w->argument & ~SHIFTED;
	int64_t constant = (int64_t)field(w, 0, 16) << (w->argument & SHIFTED ? 16 : 0);

	if (!constant && kind != EFFECT_AND && gpr(w, RA) == gpr(w, RT))
		w->insn->flags |= INSN_NOP;
	else
		insn_compute(w->insn, kind, gpr(w, RA), gpr(w, RT), REG_NONE, constant, 8);
}

static void logic(const struct insn_word *w)
{
	if (gpr(w, RT) == gpr(w, RB) && w->argument != EFFECT_XOR)
		insn_copy(w->insn, gpr(w, RA), gpr(w, RT), 8);
	else
		insn_compute(w->insn, w->argument, gpr(w, RA), gpr(w, RT), gpr(w, RB), 0, 8);
}

static void extend(const struct insn_word *w)
{
	insn_extend(w->insn, gpr(w, RA), gpr(w, RT), w->argument, true);
}

static void compare_with(const struct insn_word *w, uint8_t b, int64_t constant)
{
	struct effect effect =
		effect_of(EFFECT_COMPARE, REG_NONE, gpr(w, RA), b, constant, field(w, 21, 1) ? 8 : 4);

	effect.is_signed = w->argument;
	insn_effect(w->insn, effect);
}

static void compare(const struct insn_word *w)
{
	compare_with(w, gpr(w, RB), 0);
}

static void compare_immediate(const struct insn_word *w)
{
	compare_with(w, REG_NONE, w->argument ? signed_field(w, 0, 16) : field(w, 0, 16));
}

static void select_register(const struct insn_word *w)
{
	insn_compute(w->insn, EFFECT_SELECT, gpr(w, RT), gpr(w, RB), gpr_or_zero(w, RA), 0, 8);
}

static void writes_rt(const struct insn_word *w)
{
	insn_writes(w->insn, gpr(w, RT));
}

/* Here and below, the argument is the number of sources. */
static void arithmetic_result(const struct insn_word *w)
{
	insn_reads(w->insn, gpr(w, RA));
	if (w->argument == 2)
		insn_reads(w->insn, gpr(w, RB));
	writes_rt(w);
}

static void logic_result(const struct insn_word *w)
{
	insn_reads(w->insn, gpr(w, RT));
	if (w->argument == 2)
		insn_reads(w->insn, gpr(w, RB));
	insn_writes(w->insn, gpr(w, RA));
}

static void rotate_or_insert(const struct insn_word *w, bool inserts, unsigned count, uint64_t mask)
{
	if (inserts)
		insn_compute(w->insn, EFFECT_INSERT, gpr(w, RA), gpr(w, RA), gpr(w, RT), (int64_t)mask, 8);
	else
		insn_rotate_and_mask(w->insn, gpr(w, RA), gpr(w, RT), count, mask);
}

static void rotate_word(const struct insn_word *w)
{
	unsigned count = field(w, 11, 5);
	uint64_t mask = mask_from_top(32 + field(w, 6, 5), 32 + field(w, 1, 5));

	/* Bits that wrap round within a word come where they would in a doubleword rotated 32 further. */
	if (count && mask <= low_mask(count))
		count += 32;
	rotate_or_insert(w, w->argument, count, mask);
}

static unsigned long_count(const struct insn_word *w)
{
	return field(w, 1, 1) << 5 | field(w, 11, 5);
}

static void rotate_doubleword(const struct insn_word *w)
{
	enum { CLEAR_LEFT, CLEAR_RIGHT, CLEAR, INSERT };
	unsigned kind = field(w, 2, 2), count = long_count(w), edge = field(w, 5, 1) << 5 | field(w, 6, 5);
	uint64_t mask = kind == CLEAR_RIGHT ? mask_from_top(0, edge)
					    : mask_from_top(edge, kind == CLEAR_LEFT ? 63 : 63 - count);

	rotate_or_insert(w, kind == INSERT, count, mask);
}

static void shift_right(const struct insn_word *w)
{
	insn_shift_right(w->insn, gpr(w, RA), gpr(w, RT), w->argument == 8 ? long_count(w) : field(w, 11, 5),
			 w->argument, true);
}

static void extend_and_shift(const struct insn_word *w)
{
	insn_shift_left(w->insn, gpr(w, RA), gpr(w, RT), long_count(w), 8);
}

static uint8_t special_register(const struct insn_word *w)
{
	unsigned number = field(w, 11, 5) << 5 | field(w, 16, 5);

	return number == 8 ? POWER_LR : number == 9 ? POWER_CTR : REG_OTHER;
}

static void move_from_special(const struct insn_word *w)
{
	insn_copy(w->insn, gpr(w, RT), special_register(w), 8);
}

static void move_to_special(const struct insn_word *w)
{
	insn_copy(w->insn, special_register(w), gpr(w, RT), 8);
}

static uint8_t named_vector(const struct insn_word *w)
{
	return vsr(field(w, 0, 1) << 5 | field(w, RT, 5));
}

static void move_from_vector(const struct insn_word *w)
{
	insn_copy(w->insn, gpr(w, RA), w->argument ? named_vector(w) : REG_OTHER, w->argument);
}

static void move_to_vector(const struct insn_word *w)
{
	insn_copy(w->insn, named_vector(w), gpr(w, RA), w->argument);
}

static void move_float(const struct insn_word *w)
{
	insn_copy(w->insn, vsr(field(w, RT, 5)), vsr(field(w, RB, 5)), 8);
}

static void vector_result(const struct insn_word *w)
{
	insn_writes(w->insn, vsr(field(w, RT, 5)));
	insn_writes(w->insn, vsr(32 + field(w, RT, 5)));
}

static void vector_of_integers(const struct insn_word *w)
{
	insn_reads(w->insn, gpr_or_zero(w, RA));
	insn_reads(w->insn, w->argument == 2 ? gpr(w, RB) : REG_NONE);
	vector_result(w);
}

static void all_vectors(const struct insn_word *w)
{
	w->insn->writes |= REGISTERS(POWER_F0, POWER_LR - 1);
}

/* No other instruction of this form writes a register that it does not name. */
static void unknown_x_form(const struct insn_word *w)
{
	w->insn->flags |= INSN_OPAQUE;
	w->insn->writes |= (BIT(gpr(w, RT)) | BIT(gpr(w, RA))) & ~BIT(POWER_SP);
	vector_result(w);
}

/* These may also record an overflow. */
#define XO(extended) FORM(31, 0x3fe, (extended) << 1)
#define X_GROUP(mask, extended) FORM(31, mask, (extended) << 1)

static const struct pattern patterns[] = {
	{ D_FORM(14), "addi", add_immediate, false },
	{ D_FORM(15), "addis", add_immediate, true },
	{ X(444), "or", logic, EFFECT_OR },
	{ D_FORM(24), "ori", logic_immediate, EFFECT_OR },
	{ D_FORM(11), "cmpi", compare_immediate, true },
	{ D_FORM(10), "cmpli", compare_immediate, false },
	{ X(0), "cmp", compare, true },
	{ X(32), "cmpl", compare, false },
	{ XO(266), "add", add, 0 },
	{ XO(40), "subf", subtract_from, 0 },
	{ FORM(30, 0x10, 0), "rldic", rotate_doubleword, 0 },
	{ D_FORM(21), "rlwinm", rotate_word, false },
	{ D_FORM(20), "rlwimi", rotate_word, true },
	{ X(986), "extsw", extend, 4 },
	{ X(922), "extsh", extend, 2 },
	{ X(954), "extsb", extend, 1 },
	{ X(339), "mfspr", move_from_special, 0 },
	{ X(467), "mtspr", move_to_special, 0 },
	{ D_FORM(25), "oris", logic_immediate, EFFECT_OR | SHIFTED },
	{ D_FORM(26), "xori", logic_immediate, EFFECT_XOR },
	{ D_FORM(27), "xoris", logic_immediate, EFFECT_XOR | SHIFTED },
	{ D_FORM(28), "andi.", logic_immediate, EFFECT_AND },
	{ D_FORM(29), "andis.", logic_immediate, EFFECT_AND | SHIFTED },
	{ X(28), "and", logic, EFFECT_AND },
	{ X(316), "xor", logic, EFFECT_XOR },
	{ D_FORM(12), "addic", add_carrying, 0 },
	{ D_FORM(13), "addic.", add_carrying, 0 },
	{ XO(10), "addc", add, 0 },
	{ XO(8), "subfc", subtract_from, 0 },
	{ D_FORM(8), "subfic", subtract_from_constant, true },
	{ XO(104), "neg", subtract_from_constant, false },
	{ D_FORM(7), "mulli", multiply_immediate, 0 },
	{ XO(233), "mulld", multiply, false },
	{ XO(235), "mullw", multiply, false },
	{ FORM(4, 0x3f, 51), "maddld", multiply, true },
	{ X_GROUP(0x3e, 15), "isel", select_register, 0 },
	{ X(824), "srawi", shift_right, 4 },
	{ X_GROUP(0x7fc, 826), "sradi", shift_right, 8 },
	{ X_GROUP(0x7fc, 890), "extswsli", extend_and_shift, 0 },
	{ PREFIXED(2, 14, 0xfc000000), "paddi", add_prefixed, 0 },
	{ FORM(19, 0x3e, 2 << 1), "addpcis", add_to_pc, 0 },

	{ XO(138), "adde", arithmetic_result, 2 },
	{ XO(136), "subfe", arithmetic_result, 2 },
	{ X_GROUP(0x3ba, 200), "addze", arithmetic_result, 1 },
	{ X_GROUP(0x37a, 9), "mulh", arithmetic_result, 2 },
	{ X_GROUP(0x33a, 393), "div", arithmetic_result, 2 },
	{ X_GROUP(0x3fa, 265), "mod", arithmetic_result, 2 },
	{ FORM(4, 0x3e, 48), "maddhd", arithmetic_result, 2 },
	{ X(19), "mfcr", writes_rt, 0 },
	{ X(128), "setb", writes_rt, 0 },
	{ X_GROUP(0x73e, 384), "setbc", writes_rt, 0 },
	{ X(371), "mftb", writes_rt, 0 },
	{ X(83), "mfmsr", writes_rt, 0 },
	{ X_GROUP(0x3e, 28), "(logic)", logic_result, 2 },
	{ X_GROUP(0x3e, 26), "(count)", logic_result, 1 },
	{ X_GROUP(0x3e, 24), "(shift)", logic_result, 2 },
	{ X_GROUP(0x3e, 27), "(shift)", logic_result, 2 },
	{ D_FORM(23), "rlwnm", logic_result, 2 },
	{ D_FORM(30), "rldcl", logic_result, 2 },
	{ X(144), "mtcrf", NULL, 0 },
	{ X(178), "mtmsrd", NULL, 0 },
	{ X(192), "cmprb", NULL, 0 },
	{ X(224), "cmpeqb", NULL, 0 },
	{ X(598), "sync", NULL, 0 },
	{ X(854), "eieio", NULL, 0 },
	{ X(86), "dcbf", NULL, 0 },
	{ X(54), "dcbst", NULL, 0 },
	{ X(982), "icbi", NULL, 0 },
	{ X_GROUP(0x43e, 526), "(transaction)", NULL, 0 },

	{ X(51), "mfvsrd", move_from_vector, 8 },
	{ X(115), "mfvsrwz", move_from_vector, 4 },
	{ X(307), "mfvsrld", move_from_vector, 0 },
	{ X(179), "mtvsrd", move_to_vector, 8 },
	{ X(211), "mtvsrwa", move_to_vector, 4 },
	{ X(243), "mtvsrwz", move_to_vector, 4 },
	{ X(403), "mtvsrws", vector_of_integers, 1 },
	{ X(435), "mtvsrdd", vector_of_integers, 2 },
	{ X_GROUP(0x7be, 6), "lvsl", vector_of_integers, 2 },
	{ X(177), "xxmfacc", all_vectors, 0 },
	{ X_FORM(63, 72), "fmr", move_float, 0 },
	{ FORM(63, 0x7be, 0), "fcmp", NULL, 0 },
	{ FORM(4, 0x63f, 1549), "vextu", writes_rt, 0 },
	{ FORM(4, 0x1e07ff, 1538), "vclzlsbb", writes_rt, 0 },
	{ FORM(4, 0x807ff, 0x80000 | 1602), "vextractm", writes_rt, 0 },
	{ FORM(4, 0x7ff, 1228), "vgnb", writes_rt, 0 },
	{ FORM(60, 0x1e07fc, 347 << 2), "xsxexpdp", writes_rt, 0 },
	{ FORM(59, 0x3e, 18 << 1), "fdivs", vector_result, 0 },
	{ FORM(63, 0x3e, 18 << 1), "fdiv", vector_result, 0 },
	{ FORM(59, 0x3e, 22 << 1), "fsqrts", vector_result, 0 },
	{ FORM(63, 0x3e, 22 << 1), "fsqrt", vector_result, 0 },
	{ D_FORM(4), "(vector)", vector_result, 0 },
	{ D_FORM(60), "(vector)", vector_result, 0 },
	{ D_FORM(59), "(float)", vector_result, 0 },
	{ D_FORM(63), "(float)", vector_result, 0 },
	{ PREFIXED(1, 0, 0), "(vector)", vector_result, 0 },
	{ UINT64_C(0xfff) << 52, UINT64_C(0x079) << 52, "(matrix)", all_vectors, 0 },
	{ D_FORM(19), "(condition)", NULL, 0 },
	{ D_FORM(31), "(other)", unknown_x_form, 0 },
};

const struct pattern_list power_data = PATTERN_LIST(patterns);
