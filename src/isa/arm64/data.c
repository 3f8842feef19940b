/* Arithmetic, logic and moves. */
#include "isa/arm64/arm64.h"

enum { LSL, LSR, ASR, ROR };

static unsigned width(const struct insn_word *w)
{
	return field(w, 31, 1) ? 8 : 4;
}

static bool sets_flags(const struct insn_word *w)
{
	return field(w, 29, 1);
}

static void result_of_one(const struct insn_word *w)
{
	insn_reads(w->insn, x_or_zero(w, RN));
	insn_writes(w->insn, x_or_zero(w, RD));
}

static void result_of_two(const struct insn_word *w)
{
	insn_reads(w->insn, x_or_zero(w, RM));
	result_of_one(w);
}

static void page_address(const struct insn_word *w)
{
	int64_t offset = signed_field(w, 5, 19) * 4 + field(w, 29, 2);

	insn_address(w->insn, x_or_zero(w, RD),
		     w->argument ? word_relative(w, offset * 4096) & ~UINT64_C(4095)
				 : word_relative(w, offset),
		     8);
}

static void add_immediate(const struct insn_word *w)
{
	int64_t constant = field(w, 10, 12) << (field(w, 22, 1) ? 12 : 0);

	if (w->argument == EFFECT_SUBTRACT)
		constant = -constant;
	insn_add(w->insn, sets_flags(w) ? x_or_zero(w, RD) : x_or_sp(w, RD), x_or_sp(w, RN), constant,
		 width(w));
	if (sets_flags(w)) {
		insn_compare(w->insn, x_or_sp(w, RN), REG_NONE, -constant, width(w));
		w->insn->flags |= INSN_FUSIBLE;
	}
}

static void add_scaled(const struct insn_word *w, struct effect effect, unsigned shift)
{
	if (shift < 8) {
		effect.scale = 1 << shift;
		insn_effect(w->insn, effect);
	} else {
		uint64_t factor = effect.kind == EFFECT_SUM ? BIT(shift) : -BIT(shift);

		insn_compute(w->insn, EFFECT_MULTIPLY, effect.to, effect.b, effect.a, (int64_t)factor,
			     effect.width);
	}
	if (sets_flags(w) && !shift && effect.kind == EFFECT_SUBTRACT) {
		insn_compare(w->insn, effect.a, effect.b, 0, effect.width);
		w->insn->flags |= INSN_FUSIBLE;
	}
}

static void add_shifted(const struct insn_word *w)
{
	struct effect effect =
		effect_of(w->argument, x_or_zero(w, RD), x_or_zero(w, RN), x_or_zero(w, RM), 0, width(w));

	if (field(w, 22, 2) == LSL)
		add_scaled(w, effect, field(w, 10, 6));
	else
		result_of_two(w);
}

static void add_extended(const struct insn_word *w)
{
	struct effect effect = effect_of(w->argument, sets_flags(w) ? x_or_zero(w, RD) : x_or_sp(w, RD),
					 x_or_sp(w, RN), x_or_zero(w, RM), 0, width(w));

	effect.b_width = (1 << field(w, 13, 2)) % 8;
	effect.b_is_signed = field(w, 15, 1);
	add_scaled(w, effect, field(w, 10, 3));
}

/* A run of ones, rotated within an element that is repeated all over the register. */
static uint64_t bit_pattern(const struct insn_word *w)
{
	unsigned sizes = field(w, 22, 1) << 6 | (~field(w, 10, 6) & 63),
		 size = 1U << (31 - __builtin_clz(sizes | 2));
	unsigned ones = (field(w, 10, 6) & (size - 1)) + 1, rotation = field(w, 16, 6) & (size - 1);
	uint64_t pattern = low_mask(ones);

	if (rotation)
		pattern = (pattern >> rotation | pattern << (size - rotation)) & low_mask(size);
	for (; size < 8 * width(w); size *= 2)
		pattern |= pattern << size;
	return pattern;
}

static void logic(const struct insn_word *w, uint8_t to, uint8_t b, int64_t constant)
{
	uint8_t a = x_or_zero(w, RN);

	if (a == REG_NONE && w->argument != EFFECT_AND)
		insn_add(w->insn, to, b, constant, width(w));
	else
		insn_compute(w->insn, w->argument, to, a, b, constant, width(w));
	if (field(w, 29, 2) == 3) {
		insn_compute(w->insn, EFFECT_TEST, REG_NONE, a, b, constant, width(w));
		w->insn->flags |= INSN_FUSIBLE;
	}
}

static void logic_immediate(const struct insn_word *w)
{
	logic(w, field(w, 29, 2) == 3 ? x_or_zero(w, RD) : x_or_sp(w, RD), REG_NONE, (int64_t)bit_pattern(w));
}

static void logic_register(const struct insn_word *w)
{
	if (field(w, 10, 6) || field(w, 21, 1))
		result_of_two(w);
	else
		logic(w, x_or_zero(w, RD), x_or_zero(w, RM), 0);
}

static void move_wide(const struct insn_word *w)
{
	uint64_t value = (uint64_t)field(w, 5, 16) << (16 * field(w, 21, 2));

	insn_constant(w->insn, x_or_zero(w, RD),
		      (int64_t)((w->argument ? ~value : value) & low_mask(8 * width(w))), width(w));
}

static void move_keeping(const struct insn_word *w)
{
	insn_reads(w->insn, x_or_zero(w, RD));
	insn_writes(w->insn, x_or_zero(w, RD));
}

static void unsigned_field(const struct insn_word *w)
{
	unsigned bits = 8 * width(w), right = field(w, 16, 6) % bits, top = field(w, 10, 6) % bits;
	uint8_t to = x_or_zero(w, RD), from = x_or_zero(w, RN);

	if (top == bits - 1 && right)
		insn_shift_right(w->insn, to, from, right, width(w), false);
	else if (top >= right)
		insn_rotate_and_mask(w->insn, to, from, (64 - right) % 64, low_mask(top - right + 1));
	else if (top + 1 == right)
		insn_shift_left(w->insn, to, from, bits - right, width(w));
	else
		insn_rotate_and_mask(w->insn, to, from, bits - right, low_mask(top + 1) << (bits - right));
}

static void signed_bit_field(const struct insn_word *w)
{
	unsigned bits = 8 * width(w), right = field(w, 16, 6) % bits, top = field(w, 10, 6) % bits;
	uint8_t to = x_or_zero(w, RD), from = x_or_zero(w, RN);

	if (top == bits - 1)
		insn_shift_right(w->insn, to, from, right, width(w), true);
	else if (!right && (top == 7 || top == 15 || top == 31))
		insn_extend(w->insn, to, from, (top + 1) / 8, true);
	else if (top < right)
		insn_shift_left(w->insn, to, from, bits - right, width(w));
	else {
		struct effect effect =
			effect_of(EFFECT_EXTRACT, to, from, REG_NONE, (int64_t)REGISTERS(right, top), 8);

		effect.is_signed = true;
		insn_effect(w->insn, effect);
	}
}

static void insert_field(const struct insn_word *w)
{
	unsigned bits = 8 * width(w), right = field(w, 16, 6) % bits, top = field(w, 10, 6) % bits;
	uint64_t mask = top >= right ? low_mask(top - right + 1) : low_mask(top + 1) << (bits - right);

	insn_compute(w->insn, EFFECT_INSERT, x_or_zero(w, RD), x_or_zero(w, RD), x_or_zero(w, RN),
		     (int64_t)mask, width(w));
}

static void select_register(const struct insn_word *w)
{
	insn_compute(w->insn, EFFECT_SELECT, x_or_zero(w, RD), x_or_zero(w, RN), x_or_zero(w, RM), 0,
		     width(w));
}

static void conditional_compare(const struct insn_word *w)
{
	insn_reads(w->insn, x_or_zero(w, RN));
	if (!field(w, 11, 1))
		insn_reads(w->insn, x_or_zero(w, RM));
}

static void multiply_add(const struct insn_word *w)
{
	insn_product(w->insn, x_or_zero(w, RD), x_or_zero(w, RN), x_or_zero(w, RM), x_or_zero(w, RA),
		     width(w));
}

static void result_of_three(const struct insn_word *w)
{
	insn_reads(w->insn, x_or_zero(w, RA));
	result_of_two(w);
}

/* Signing or checking a pointer leaves it the same pointer. */
static void authenticate(const struct insn_word *w)
{
	insn_copy(w->insn, x_or_zero(w, RD), x_or_zero(w, RD), 8);
}

static void result_may_be_sp(const struct insn_word *w)
{
	insn_reads(w->insn, x_or_sp(w, RN));
	insn_writes(w->insn, x_or_sp(w, RD));
}

static void integer_result(const struct insn_word *w)
{
	insn_writes(w->insn, x_or_zero(w, RD));
}

static void vector_result(const struct insn_word *w)
{
	insn_writes(w->insn, vector(w, RD));
}

static void vector_of_integer(const struct insn_word *w)
{
	insn_reads(w->insn, x_or_zero(w, RN));
	vector_result(w);
}

static void move_to_integer(const struct insn_word *w)
{
	insn_copy(w->insn, x_or_zero(w, RD), vector(w, RN), w->argument ? w->argument : width(w));
}

static void move_to_vector(const struct insn_word *w)
{
	insn_copy(w->insn, vector(w, RD), x_or_zero(w, RN), width(w));
}

static void move_vector(const struct insn_word *w)
{
	if (w->argument != 16 || field(w, RN, 5) == field(w, RM, 5))
		insn_copy(w->insn, vector(w, RD), vector(w, RN), w->argument);
	vector_result(w);
}

static void zero_vector(const struct insn_word *w)
{
	insn_constant(w->insn, vector(w, RD), 0, 16);
}

static void set_high_half(const struct insn_word *w)
{
	insn_compute(w->insn, EFFECT_PACK, vector(w, RD), vector(w, RD),
		     w->argument ? vector(w, RN) : x_or_zero(w, RN), 0, 8);
}

static void get_high_half(const struct insn_word *w)
{
	insn_compute(w->insn, EFFECT_UNPACK, x_or_zero(w, RD), vector(w, RN), REG_NONE, 0, 8);
}

static void duplicate(const struct insn_word *w)
{
	insn_compute(w->insn, EFFECT_PACK, vector(w, RD), x_or_zero(w, RN), x_or_zero(w, RN), 0, 8);
}

static const struct pattern patterns[] = {
	{ 0x7fe0ffe0, 0x2a0003e0, "mov", logic_register, EFFECT_OR },
	{ 0x5f800000, 0x11000000, "add", add_immediate, EFFECT_SUM },
	{ 0x5f800000, 0x51000000, "sub", add_immediate, EFFECT_SUBTRACT },
	{ 0x7f800000, 0x52800000, "movz", move_wide, false },
	{ 0x7f800000, 0x12800000, "movn", move_wide, true },
	{ 0x7f800000, 0x72800000, "movk", move_keeping, 0 },
	{ 0x9f000000, 0x90000000, "adrp", page_address, true },
	{ 0x9f000000, 0x10000000, "adr", page_address, false },
	{ 0x5f200000, 0x0b000000, "add", add_shifted, EFFECT_SUM },
	{ 0x5f200000, 0x4b000000, "sub", add_shifted, EFFECT_SUBTRACT },
	{ 0x5fe00000, 0x0b200000, "add", add_extended, EFFECT_SUM },
	{ 0x5fe00000, 0x4b200000, "sub", add_extended, EFFECT_SUBTRACT },
	{ 0x7f800000, 0x32000000, "orr", logic_immediate, EFFECT_OR },
	{ 0x7f800000, 0x52000000, "eor", logic_immediate, EFFECT_XOR },
	{ 0x1f800000, 0x12000000, "and", logic_immediate, EFFECT_AND },
	{ 0x7f000000, 0x2a000000, "orr", logic_register, EFFECT_OR },
	{ 0x7f000000, 0x4a000000, "eor", logic_register, EFFECT_XOR },
	{ 0x1f000000, 0x0a000000, "and", logic_register, EFFECT_AND },
	{ 0x7f800000, 0x53000000, "ubfm", unsigned_field, 0 },
	{ 0x7f800000, 0x13000000, "sbfm", signed_bit_field, 0 },
	{ 0x7f800000, 0x33000000, "bfm", insert_field, 0 },
	{ 0x7f800000, 0x13800000, "extr", result_of_two, 0 },
	{ 0x7fe00c00, 0x1a800000, "csel", select_register, 0 },
	{ 0x3fe00800, 0x1a800000, "csinc", result_of_two, 0 },
	{ 0x3fe00410, 0x3a400000, "ccmp", conditional_compare, 0 },
	{ 0x7f408000, 0x1b000000, "madd", multiply_add, 0 },
	{ 0x7f000000, 0x1b000000, "msub", result_of_three, 0 },
	{ 0xffff0000, 0xdac10000, "pac", authenticate, 0 },
	{ 0x7fff0000, 0x5ac00000, "clz", result_of_one, 0 },
	{ 0xffe0fc00, 0x9ac01000, "irg", result_may_be_sp, 0 },
	{ 0xbfc00000, 0x91800000, "addg", result_may_be_sp, 0 },
	{ 0x7fc00000, 0x11c00000, "smax", result_of_one, 0 },
	{ 0x7fe0f800, 0x1ac00800, "sdiv", result_of_two, 0 },
	{ 0x5fe00000, 0x1ac00000, "lslv", result_of_two, 0 },
	{ 0x1fe0fc00, 0x1a000000, "adc", result_of_two, 0 },

	{ 0x7fbffc00, 0x1e260000, "fmov", move_to_integer, 0 },
	{ 0x7fbffc00, 0x1e270000, "fmov", move_to_vector, 0 },
	{ 0xfffffc00, 0x9eae0000, "fmov", get_high_half, 0 },
	{ 0xfffffc00, 0x9eaf0000, "fmov", set_high_half, false },
	{ 0xfffffc00, 0x1e204000, "fmov", move_vector, 4 },
	{ 0xfffffc00, 0x1e604000, "fmov", move_vector, 8 },
	{ 0xbfe0fc00, 0x0ea01c00, "orr", move_vector, 16 },
	{ 0xfffffc00, 0x4e083c00, "umov", move_to_integer, 8 },
	{ 0xfffffc00, 0x4e183c00, "umov", get_high_half, 0 },
	{ 0xfffffc00, 0x4e181c00, "ins", set_high_half, false },
	{ 0xfffffc00, 0x6e180400, "ins", set_high_half, true },
	{ 0xfffffc00, 0x4e080c00, "dup", duplicate, 0 },
	{ 0xbfe0ec00, 0x0e000c00, "dup", vector_of_integer, 0 },
	{ 0xbfe0ec00, 0x0e002c00, "umov", integer_result, 0 },
	{ 0xbfffffe0, 0x2f00e400, "movi", zero_vector, 0 },
	{ 0xbfffffe0, 0x0f000400, "movi", zero_vector, 0 },
	{ 0x7f27fc00, 0x1e270000, "fmov", vector_of_integer, 0 },
	{ 0x7f26fc00, 0x1e220000, "scvtf", vector_of_integer, 0 },
	{ 0x7f20fc00, 0x1e200000, "fcvtzs", integer_result, 0 },
	{ 0x7f260000, 0x1e020000, "scvtf", vector_of_integer, 0 },
	{ 0x7f260000, 0x1e000000, "fcvtzs", integer_result, 0 },
	{ 0xff203c00, 0x1e202000, "fcmp", NULL, 0 },
	{ 0xff200c00, 0x1e200400, "fccmp", NULL, 0 },
	{ 0xff20fc00, 0x1e201800, "fdiv", vector_result, 0 },
	{ 0xbfa0fc00, 0x2e20fc00, "fdiv", vector_result, 0 },
	{ 0xff3ffc00, 0x1e21c000, "fsqrt", vector_result, 0 },
	{ 0xbfbffc00, 0x2ea1f800, "fsqrt", vector_result, 0 },
	{ 0x0e000000, 0x0e000000, "(vector)", vector_result, 0 },

	/* Of the scalable vector instructions, only these write an integer register. */
	{ 0xffa0f000, 0x04205000, "addvl", result_may_be_sp, 0 },
	{ 0xffa0f000, 0x04a05000, "rdvl", integer_result, 0 },
	{ 0xff20e000, 0x0420e000, "cnt", integer_result, 0 },
	{ 0xff2ee000, 0x0520a000, "last", integer_result, 0 },
	{ 0xff38c000, 0x25208000, "cntp", integer_result, 0 },
	{ 0xff38f800, 0x25288800, "incp", integer_result, 0 },
	{ 0x9e000000, 0x04000000, "(vector)", vector_result, 0 },
};

const struct pattern_list arm64_data = PATTERN_LIST(patterns);
