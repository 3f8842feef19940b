/* Operations on registers and immediates. */
#include "isa/s390/s390.h"

/* Where the register fields of the formats with a two-byte opcode begin. */
enum { RRE_1 = 20, RRE_2 = 16, RRF_3 = 28 };

static void combine(const struct insn_word *w, uint8_t first, uint8_t source, uint8_t second,
		    int64_t constant)
{
	unsigned kind = operation_of(w);
	bool sets_condition = kind == EFFECT_COMPARE || kind == EFFECT_TEST;
	struct effect effect =
		effect_of(kind, sets_condition ? REG_NONE : first, source, second, constant, width_of(w));

	if (kind == EFFECT_SUBTRACT && second == REG_NONE) {
		effect.kind = EFFECT_SUM;
		effect.constant = -constant;
	}
	if (second != REG_NONE && size_of(w) < effect.width) {
		effect.b_width = size_of(w);
		effect.b_is_signed = w->argument & SIGNED;
	}
	if (source == REG_MEMORY)
		effect.width = size_of(w);
	effect.is_signed = kind == EFFECT_COMPARE && (w->argument & SIGNED);
	insn_effect(w->insn, effect);
}

void s390_operate(const struct insn_word *w, uint8_t first, uint8_t source, uint8_t second, int64_t constant)
{
	struct insn *insn = w->insn;

	insn_reads(insn, second);
	if (operation_of(w) != LOAD)
		insn_reads(insn, source);
	switch (operation_of(w)) {
	case LOAD:
		if (second == REG_NONE)
			insn_constant(insn, first, constant, first < REG_COUNT ? width_of(w) : size_of(w));
		else
			insn_extend(insn, first, second, size_of(w), w->argument & SIGNED);
		break;
	case STORE:
		insn_copy(insn, second, first, size_of(w));
		break;
	case LOAD_IF:
		insn_compute(insn, EFFECT_SELECT, first, source, constant ? REG_OTHER : second, 0,
			     size_of(w));
		break;
	case STORE_IF:
		insn_compute(insn, EFFECT_SELECT, second, second, first, 0, size_of(w));
		break;
	case CHANGE_PAIR:
		insn_writes(insn, first | (w->argument & FLOAT ? 2 : 1));
		insn_writes(insn, first);
		break;
	case CHANGE:
		insn_writes(insn, first);
		break;
	case OVERWRITE:
	case READ:
		break;
	case EFFECT_PRODUCT:
		if (second == REG_NONE)
			insn_compute(insn, EFFECT_MULTIPLY, first, source, REG_NONE, constant, width_of(w));
		else
			insn_product(insn, first, source, second, REG_NONE, width_of(w));
		break;
	default:
		combine(w, first, source, second, constant);
	}
}

static void rr(const struct insn_word *w)
{
	s390_operate(w, data_register(w, R1), data_register(w, R1), data_register(w, R2), 0);
}

static void rre(const struct insn_word *w)
{
	s390_operate(w, gpr(w, RRE_1), gpr(w, RRE_1), gpr(w, RRE_2), 0);
}

static void rrf(const struct insn_word *w)
{
	s390_operate(w, gpr(w, RRE_1), gpr(w, RRE_2), gpr(w, RRF_3), 0);
}

static void ri(const struct insn_word *w)
{
	s390_operate(w, gpr(w, R1), gpr(w, R1), REG_NONE, immediate(w, 16, 16));
}

static void ril(const struct insn_word *w)
{
	s390_operate(w, gpr(w, R1), gpr(w, R1), REG_NONE, immediate(w, 0, 32));
}

static void rie(const struct insn_word *w)
{
	s390_operate(w, gpr(w, R1), gpr(w, R2), REG_NONE, signed_field(w, 16, 16));
}

/* The immediate is for the part of the register that starts at the argument's size; the rest stays. */
static void on_part(const struct insn_word *w)
{
	unsigned bits = w->insn->length == 4 ? 16 : 32, shift = 8 * size_of(w);
	uint64_t constant = (uint64_t)field(w, 32 - bits, bits) << shift;

	if (operation_of(w) == EFFECT_AND && (w->argument & WIDE))
		constant |= ~(low_mask(bits) << shift);
	s390_operate(w, gpr(w, R1), gpr(w, R1), REG_NONE, (int64_t)constant);
}

static void negate(const struct insn_word *w)
{
	bool is_long = w->insn->length == 4;

	insn_compute(w->insn, EFFECT_SUBTRACT, gpr(w, is_long ? RRE_1 : R1), REG_NONE,
		     gpr(w, is_long ? RRE_2 : R2), 0, width_of(w));
}

/* The count is an address: a constant, if it has no base. */
static void shift(const struct insn_word *w)
{
	uint8_t to = gpr(w, R1), from = gpr(w, w->insn->length == 6 ? R2 : R1);
	unsigned count = field(w, 16, 6);

	insn_reads(w->insn, gpr_or_zero(w, B2));
	if (field(w, B2, 4) || operation_of(w) >= LOAD) {
		insn_reads(w->insn, from);
		insn_writes(w->insn, to);
		if (operation_of(w) == CHANGE_PAIR)
			insn_writes(w->insn, to | 1);
	} else if (operation_of(w) == EFFECT_MULTIPLY) {
		insn_shift_left(w->insn, to, from, count, width_of(w));
	} else {
		insn_shift_right(w->insn, to, from, count, width_of(w), w->argument & SIGNED);
	}
}

static void rotate_and_insert(const struct insn_word *w)
{
	uint64_t mask = mask_from_top(field(w, 24, 6), field(w, 16, 6));

	if (field(w, 23, 1))
		insn_rotate_and_mask(w->insn, gpr(w, R1), gpr(w, R2), field(w, 8, 6), mask);
	else
		insn_compute(w->insn, EFFECT_INSERT, gpr(w, R1), gpr(w, R1), gpr(w, R2), (int64_t)mask, 8);
}

static void address(const struct insn_word *w)
{
	uint8_t base = gpr_or_zero(w, B2), index = gpr_or_zero(w, R2);

	insn_compute(w->insn, EFFECT_SUM, gpr(w, R1), base == REG_NONE ? index : base,
		     base == REG_NONE ? REG_NONE : index, displacement(w), 8);
}

static void relative_address(const struct insn_word *w)
{
	insn_address(w->insn, gpr(w, R1), word_relative(w, signed_field(w, 0, 32) * 2), 8);
}

/* The thread pointer is put together from access registers 0 and 1, in that order. */
static void extract_access_register(const struct insn_word *w)
{
	if (field(w, RRE_2, 4) == 1)
		insn_thread_pointer(w->insn, gpr(w, RRE_1), 8);
	insn_writes(w->insn, gpr(w, RRE_1));
}

/* Compilers keep integer registers in floating-point ones to save them. */
static void move_to_float(const struct insn_word *w)
{
	insn_copy(w->insn, S390_V0 + gpr(w, RRE_1), gpr(w, RRE_2), 8);
}

static void move_from_float(const struct insn_word *w)
{
	insn_copy(w->insn, gpr(w, RRE_1), S390_V0 + gpr(w, RRE_2), 8);
}

static void integer_result(const struct insn_word *w)
{
	insn_writes(w->insn, gpr(w, RRE_1));
}

/* The argument is where the result's field is. */
static void float_result(const struct insn_word *w)
{
	insn_writes(w->insn, S390_V0 + gpr(w, w->argument));
}

/* The result may take a pair of registers. */
static void wide_float_result(const struct insn_word *w)
{
	insn_writes(w->insn, S390_V0 + (gpr(w, w->argument) | 2));
	float_result(w);
}

/* Both operands are addresses that move on. The argument is 3 if each has its length beside it, else 1. */
static void string_operation(const struct insn_word *w)
{
	bool has_fields_last = w->bits >> 40 >= 0xb2;
	uint64_t registers = (uint64_t)w->argument << gpr(w, has_fields_last ? RRE_1 : R1) |
			     (uint64_t)w->argument << gpr(w, has_fields_last ? RRE_2 : R2);

	w->insn->flags |= INSN_REPEATED;
	w->insn->reads |= registers;
	w->insn->writes |= registers;
}

static void move_vector(const struct insn_word *w)
{
	insn_copy(w->insn, vector(w, R1), vector(w, R2), 16);
}

static void pack_vector(const struct insn_word *w)
{
	insn_compute(w->insn, EFFECT_PACK, vector(w, R1), gpr(w, R2), gpr(w, B2), 0, 8);
}

static void get_element(const struct insn_word *w)
{
	bool is_doubleword = field(w, 12, 4) == 3 && !field(w, 17, 15);

	insn_compute(w->insn, field(w, 16, 1) ? EFFECT_UNPACK : EFFECT_SUM, gpr(w, R1),
		     is_doubleword ? vector(w, R2) : REG_OTHER, REG_NONE, 0, 8);
}

static void set_element(const struct insn_word *w)
{
	if (field(w, 12, 20) == 3) /* the first doubleword */
		insn_copy(w->insn, vector(w, R1), gpr(w, R2), 8);
	insn_reads(w->insn, gpr(w, R2));
	insn_writes(w->insn, vector(w, R1));
}

static void vector_result(const struct insn_word *w)
{
	insn_writes(w->insn, vector(w, R1));
}

static const struct pattern patterns[] = {
	{ OP16(0xb904), "lgr", rre, LOAD | G },
	{ OP12(0xa7, 0x9), "lghi", ri, LOAD | G | SIGNED },
	{ OP12(0xa7, 0x8), "lhi", ri, LOAD | W | SIGNED },
	{ OP8(0x41), "la", address, 0 },
	{ RXY(0x71), "lay", address, 0 },
	{ OP12(0xc0, 0x0), "larl", relative_address, 0 },
	{ OP8(0x18), "lr", rr, LOAD | W },
	{ OP8(0x12), "ltr", rr, LOAD | W },
	{ OP16(0xb902), "ltgr", rre, LOAD | G },
	{ OP16(0xb914), "lgfr", rre, LOAD | GF | SIGNED },
	{ OP16(0xb912), "ltgfr", rre, LOAD | GF | SIGNED },
	{ OP16(0xb916), "llgfr", rre, LOAD | GF },
	{ OP16(0xb906), "lgbr", rre, LOAD | B | SIGNED },
	{ OP16(0xb926), "lbr", rre, LOAD | B | SIGNED },
	{ OP16(0xb907), "lghr", rre, LOAD | H | SIGNED },
	{ OP16(0xb927), "lhr", rre, LOAD | H | SIGNED },
	{ OP16(0xb984), "llgcr", rre, LOAD | B },
	{ OP16(0xb994), "llcr", rre, LOAD | B },
	{ OP16(0xb985), "llghr", rre, LOAD | H },
	{ OP16(0xb995), "llhr", rre, LOAD | H },
	{ OP12(0xc0, 0x1), "lgfi", ril, LOAD | G | SIGNED },
	{ OP12(0xc0, 0x9), "iilf", ril, LOAD | W },
	{ OP16(0xb9e2), "locgr", rre, LOAD_IF | G },
	{ OP16(0xb9f2), "locr", rre, LOAD_IF | W },
	{ OP16(0xb9e3), "selgr", rrf, LOAD_IF | G },
	{ OP16(0xb9f0), "selr", rrf, LOAD_IF | W },
	{ RIE(0x46), "locghi", ri, LOAD_IF | G },
	{ RIE(0x42), "lochi", ri, LOAD_IF | W },

	{ OP12(0xa7, 0xb), "aghi", ri, EFFECT_SUM | G | SIGNED },
	{ OP12(0xa7, 0xa), "ahi", ri, EFFECT_SUM | W | SIGNED },
	{ RIE(0xd9), "aghik", rie, EFFECT_SUM | G },
	{ RIE(0xd8), "ahik", rie, EFFECT_SUM | W },
	{ RIE(0xdb), "alghsik", rie, EFFECT_SUM | G },
	{ RIE(0xda), "alhsik", rie, EFFECT_SUM | W },
	{ OP12(0xc2, 0x8), "agfi", ril, EFFECT_SUM | G | SIGNED },
	{ OP12(0xc2, 0x9), "afi", ril, EFFECT_SUM | W | SIGNED },
	{ OP12(0xc2, 0xa), "algfi", ril, EFFECT_SUM | G },
	{ OP12(0xc2, 0xb), "alfi", ril, EFFECT_SUM | W | SIGNED },
	{ OP12(0xc2, 0x4), "slgfi", ril, EFFECT_SUBTRACT | G },
	{ OP12(0xc2, 0x5), "slfi", ril, EFFECT_SUBTRACT | W },
	{ OP16(0xb908), "agr", rre, EFFECT_SUM | G },
	{ OP16(0xb90a), "algr", rre, EFFECT_SUM | G },
	{ OP16(0xb918), "agfr", rre, EFFECT_SUM | GF | SIGNED },
	{ OP16(0xb91a), "algfr", rre, EFFECT_SUM | GF },
	{ OP16(0xb9e8), "agrk", rrf, EFFECT_SUM | G },
	{ OP16(0xb9ea), "algrk", rrf, EFFECT_SUM | G },
	{ OP8(0x1a), "ar", rr, EFFECT_SUM | W },
	{ OP8(0x1e), "alr", rr, EFFECT_SUM | W },
	{ OP16(0xb9f8), "ark", rrf, EFFECT_SUM | W },
	{ OP16(0xb9fa), "alrk", rrf, EFFECT_SUM | W },
	{ OP16(0xb909), "sgr", rre, EFFECT_SUBTRACT | G },
	{ OP16(0xb90b), "slgr", rre, EFFECT_SUBTRACT | G },
	{ OP16(0xb919), "sgfr", rre, EFFECT_SUBTRACT | GF | SIGNED },
	{ OP16(0xb91b), "slgfr", rre, EFFECT_SUBTRACT | GF },
	{ OP16(0xb9e9), "sgrk", rrf, EFFECT_SUBTRACT | G },
	{ OP16(0xb9eb), "slgrk", rrf, EFFECT_SUBTRACT | G },
	{ OP8(0x1b), "sr", rr, EFFECT_SUBTRACT | W },
	{ OP8(0x1f), "slr", rr, EFFECT_SUBTRACT | W },
	{ OP16(0xb9f9), "srk", rrf, EFFECT_SUBTRACT | W },
	{ OP16(0xb9fb), "slrk", rrf, EFFECT_SUBTRACT | W },
	{ OP16(0xb903), "lcgr", negate, G },
	{ OP16(0xb913), "lcgfr", negate, G },
	{ OP8(0x13), "lcr", negate, W },
	{ OP12(0xa7, 0xd), "mghi", ri, EFFECT_PRODUCT | G | SIGNED },
	{ OP12(0xa7, 0xc), "mhi", ri, EFFECT_PRODUCT | W | SIGNED },
	{ OP12(0xc2, 0x0), "msgfi", ril, EFFECT_PRODUCT | G | SIGNED },
	{ OP12(0xc2, 0x1), "msfi", ril, EFFECT_PRODUCT | W | SIGNED },
	{ OP16(0xb90c), "msgr", rre, EFFECT_PRODUCT | G },
	{ OP16(0xb91c), "msgfr", rre, EFFECT_PRODUCT | G },
	{ OP16(0xb252), "msr", rre, EFFECT_PRODUCT | W },
	{ OP16(0xb9ed), "msgrkc", rrf, EFFECT_PRODUCT | G },
	{ OP16(0xb9fd), "msrkc", rrf, EFFECT_PRODUCT | W },

	{ OP12(0xa7, 0xf), "cghi", ri, EFFECT_COMPARE | G | SIGNED },
	{ OP12(0xa7, 0xe), "chi", ri, EFFECT_COMPARE | W | SIGNED },
	{ OP12(0xc2, 0xc), "cgfi", ril, EFFECT_COMPARE | G | SIGNED },
	{ OP12(0xc2, 0xd), "cfi", ril, EFFECT_COMPARE | W | SIGNED },
	{ OP12(0xc2, 0xe), "clgfi", ril, EFFECT_COMPARE | G },
	{ OP12(0xc2, 0xf), "clfi", ril, EFFECT_COMPARE | W },
	{ OP16(0xb920), "cgr", rre, EFFECT_COMPARE | G | SIGNED },
	{ OP16(0xb921), "clgr", rre, EFFECT_COMPARE | G },
	{ OP16(0xb930), "cgfr", rre, EFFECT_COMPARE | GF | SIGNED },
	{ OP16(0xb931), "clgfr", rre, EFFECT_COMPARE | GF },
	{ OP8(0x19), "cr", rr, EFFECT_COMPARE | W | SIGNED },
	{ OP8(0x15), "clr", rr, EFFECT_COMPARE | W },

	{ OP16(0xb980), "ngr", rre, EFFECT_AND | G },
	{ OP16(0xb981), "ogr", rre, EFFECT_OR | G },
	{ OP16(0xb982), "xgr", rre, EFFECT_XOR | G },
	{ OP16(0xb9e4), "ngrk", rrf, EFFECT_AND | G },
	{ OP16(0xb9e6), "ogrk", rrf, EFFECT_OR | G },
	{ OP16(0xb9e7), "xgrk", rrf, EFFECT_XOR | G },
	{ OP8(0x14), "nr", rr, EFFECT_AND | W },
	{ OP8(0x16), "or", rr, EFFECT_OR | W },
	{ OP8(0x17), "xr", rr, EFFECT_XOR | W },
	{ OP16(0xb9f4), "nrk", rrf, EFFECT_AND | W },
	{ OP16(0xb9f6), "ork", rrf, EFFECT_OR | W },
	{ OP16(0xb9f7), "xrk", rrf, EFFECT_XOR | W },
	{ OP12(0xa7, 0x1), "tmll", on_part, EFFECT_TEST | WIDE },
	{ OP12(0xa7, 0x0), "tmlh", on_part, EFFECT_TEST | WIDE | BYTES(2) },
	{ OP12(0xa7, 0x3), "tmhl", on_part, EFFECT_TEST | WIDE | BYTES(4) },
	{ OP12(0xa7, 0x2), "tmhh", on_part, EFFECT_TEST | WIDE | BYTES(6) },
	{ OP12(0xa5, 0x7), "nill", on_part, EFFECT_AND | WIDE },
	{ OP12(0xa5, 0x6), "nilh", on_part, EFFECT_AND | WIDE | BYTES(2) },
	{ OP12(0xa5, 0x5), "nihl", on_part, EFFECT_AND | WIDE | BYTES(4) },
	{ OP12(0xa5, 0x4), "nihh", on_part, EFFECT_AND | WIDE | BYTES(6) },
	{ OP12(0xa5, 0xb), "oill", on_part, EFFECT_OR | WIDE },
	{ OP12(0xa5, 0xa), "oilh", on_part, EFFECT_OR | WIDE | BYTES(2) },
	{ OP12(0xa5, 0x9), "oihl", on_part, EFFECT_OR | WIDE | BYTES(4) },
	{ OP12(0xa5, 0x8), "oihh", on_part, EFFECT_OR | WIDE | BYTES(6) },
	{ OP12(0xa5, 0xf), "llill", on_part, LOAD | WIDE },
	{ OP12(0xa5, 0xe), "llilh", on_part, LOAD | WIDE | BYTES(2) },
	{ OP12(0xa5, 0xd), "llihl", on_part, LOAD | WIDE | BYTES(4) },
	{ OP12(0xa5, 0xc), "llihh", on_part, LOAD | WIDE | BYTES(6) },
	{ OP12(0xc0, 0xb), "nilf", on_part, EFFECT_AND },
	{ OP12(0xc0, 0xa), "nihf", on_part, EFFECT_AND | WIDE | BYTES(4) },
	{ OP12(0xc0, 0xd), "oilf", on_part, EFFECT_OR | WIDE },
	{ OP12(0xc0, 0xc), "oihf", on_part, EFFECT_OR | WIDE | BYTES(4) },
	{ OP12(0xc0, 0x7), "xilf", on_part, EFFECT_XOR | WIDE },
	{ OP12(0xc0, 0x6), "xihf", on_part, EFFECT_XOR | WIDE | BYTES(4) },
	{ OP12(0xc0, 0xf), "llilf", on_part, LOAD | WIDE },
	{ OP12(0xc0, 0xe), "llihf", on_part, LOAD | WIDE | BYTES(4) },
	{ OP12(0xc0, 0x8), "iihf", ril, CHANGE },
	{ OP8(0xa5), "iill", ri, CHANGE },

	{ RSY(0x0d), "sllg", shift, EFFECT_MULTIPLY | G },
	{ RSY(0x0b), "slag", shift, EFFECT_MULTIPLY | G },
	{ RSY(0xdf), "sllk", shift, EFFECT_MULTIPLY | W },
	{ RSY(0xdd), "slak", shift, EFFECT_MULTIPLY | W },
	{ OP8(0x89), "sll", shift, EFFECT_MULTIPLY | W },
	{ OP8(0x8b), "sla", shift, EFFECT_MULTIPLY | W },
	{ RSY(0x0c), "srlg", shift, EFFECT_SHIFT_RIGHT | G },
	{ RSY(0x0a), "srag", shift, EFFECT_SHIFT_RIGHT | G | SIGNED },
	{ RSY(0xde), "srlk", shift, EFFECT_SHIFT_RIGHT | W },
	{ RSY(0xdc), "srak", shift, EFFECT_SHIFT_RIGHT | W | SIGNED },
	{ OP8(0x88), "srl", shift, EFFECT_SHIFT_RIGHT | W },
	{ OP8(0x8a), "sra", shift, EFFECT_SHIFT_RIGHT | W | SIGNED },
	{ OP16_GROUP(0xfc00, 0x8c00), "sldl", shift, CHANGE_PAIR },
	{ RSY(0x1c), "rllg", shift, CHANGE },
	{ RSY(0x1d), "rll", shift, CHANGE },
	{ RSY(0x4c), "ecag", shift, CHANGE },
	{ RIE(0x55), "risbg", rotate_and_insert, 0 },
	{ RIE(0x59), "risbgn", rotate_and_insert, 0 },
	{ ENDS_GROUP(0xec, 0xf0, 0x50), "rosbg", rr, CHANGE },
	{ ENDS_GROUP(0xec, 0xfc, 0x70), "cit", ri, READ },

	{ OP16_GROUP(0xfe00, 0x1000), "lpr", rr, CHANGE },
	{ OP16_GROUP(0xfe00, 0x1c00), "mr", rr, CHANGE_PAIR },
	{ OP16_GROUP(0xffee, 0xb900), "lpgr", rre, CHANGE },
	{ OP16_GROUP(0xffef, 0xb90f), "lrvgr", rre, CHANGE },
	{ OP16_GROUP(0xffee, 0xb988), "alcgr", rre, CHANGE },
	{ OP16(0xb917), "llgtr", rre, CHANGE },
	{ OP16(0xb9e1), "popcnt", rre, CHANGE },
	{ OP16_GROUP(0xffef, 0xb90d), "dsgr", rre, CHANGE_PAIR },
	{ OP16_GROUP(0xffee, 0xb986), "mlgr", rre, CHANGE_PAIR },
	{ OP16(0xb983), "flogr", rre, CHANGE_PAIR },
	{ OP16(0xb9ec), "mgrk", rrf, CHANGE_PAIR },
	{ OP16_GROUP(0xffec, 0xb964), "nngrk", rrf, CHANGE },
	{ OP16_GROUP(0xffef, 0xb9e5), "ncgrk", rrf, CHANGE },
	{ OP16_GROUP(0xffec, 0xb960), "cgrt", rre, READ },
	{ OP16(0xb24f), "ear", extract_access_register, 0 },
	{ OP16(0xb24e), "sar", NULL, 0 },
	{ OP16(0xb222), "ipm", integer_result, 0 },
	{ OP16(0xb2ec), "etnd", integer_result, 0 },
	{ OP16(0xb255), "mvst", string_operation, 1 },
	{ OP16(0xb25d), "clst", string_operation, 1 },
	{ OP16(0xb25e), "srst", string_operation, 1 },
	{ OP16_GROUP(0xfe00, 0x0e00), "mvcl", string_operation, 3 },
	{ OP16_GROUP(0xfe00, 0xa800), "mvcle", string_operation, 3 },
	{ OP16_GROUP(0xfffe, 0xb2b8), "srnmb", NULL, 0 },
	{ OP16(0xb299), "srnm", NULL, 0 },
	{ OP16(0xb2e8), "ppa", NULL, 0 },
	{ OP16(0xb2f8), "tend", NULL, 0 },
	{ OP16(0xb2fa), "niai", NULL, 0 },

	{ OP16(0xb3c1), "ldgr", move_to_float, 0 },
	{ OP16(0xb3cd), "lgdr", move_from_float, 0 },
	{ OP8(0x28), "ldr", rr, LOAD | D },
	{ OP8(0x38), "ler", rr, LOAD | E },
	{ OP16_GROUP(0xffee, 0xb308), "cdbr", NULL, 0 },
	{ OP16_GROUP(0xfffe, 0xb348), "cxbr", NULL, 0 },
	{ OP16(0xb384), "sfpc", NULL, 0 },
	{ OP16(0xb38c), "efpc", integer_result, 0 },
	{ OP16_GROUP(0xfff8, 0xb398), "cfdbr", integer_result, 0 },
	{ OP16_GROUP(0xffe8, 0xb3a8), "cgdbr", integer_result, 0 },
	{ OP16_GROUP(0xfffc, 0xb3c8), "cgdr", integer_result, 0 },
	{ OP16_GROUP(0xfff1, 0xb3e1), "cgdtr", integer_result, 0 },
	{ OP16_GROUP(0xfff7, 0xb3e2), "cudtr", integer_result, 0 },
	{ OP16_GROUP(0xffce, 0xb30e), "madbr", float_result, RRF_3 },
	{ OP16_GROUP(0xfff8, 0xb338), "mayr", wide_float_result, RRF_3 },
	{ OP16(0xb316), "sqxbr", wide_float_result, RRE_1 },
	{ OP16_GROUP(0xfff0, 0xb310), "(float)", float_result, RRE_1 },
	{ OP8(0xb3), "(float)", wide_float_result, RRE_1 },
	{ OP16_GROUP(0xe000, 0x2000), "(float)", wide_float_result, R1 },
	{ VRX(0x56), "vlr", move_vector, 0 },
	{ VRX(0x62), "vlvgp", pack_vector, 0 },
	{ VRX(0x21), "vlgv", get_element, 0 },
	{ VRX(0x22), "vlvg", set_element, 0 },
	{ VRX(0x27), "lcbb", ri, CHANGE },
	{ OP8(0xe7), "(vector)", vector_result, 0 },
};

const struct pattern_list s390_registers = PATTERN_LIST(patterns);
