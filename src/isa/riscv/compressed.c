#include "isa/riscv/riscv.h"

enum {
	LOAD = 0x03,
	LOAD_FLOAT = 0x07,
	IMMEDIATE = 0x13,
	IMMEDIATE_32 = 0x1b,
	STORE = 0x23,
	STORE_FLOAT = 0x27,
	REGISTER = 0x33,
	LUI = 0x37,
	REGISTER_32 = 0x3b,
	BRANCH = 0x63,
	JALR = 0x67,
	JAL = 0x6f,
	EBREAK = 0x00100073,
};

/*
 * Immediates are scattered over the word. `places` tells, for the word's bits from 12 down to 2, which bit of
 * the number each is, as a hexadecimal digit; '-' is for those that are no part of it.
 */
static uint32_t gather(uint16_t word, const char *places)
{
	uint32_t value = 0;

	for (unsigned bit = 12; *places; bit--, places++)
		if (*places != '-')
			value |= (word >> bit & 1U) << (*places <= '9' ? *places - '0' : *places - 'a' + 10);
	return value;
}

static uint32_t gather_signed(uint16_t word, const char *places, unsigned bits)
{
	return (uint32_t)sign_extend(gather(word, places), bits);
}

static uint32_t i_type(unsigned opcode, unsigned function, unsigned rd, unsigned rs1, uint32_t immediate)
{
	return (((immediate << 5 | rs1) << 3 | function) << 5 | rd) << 7 | opcode;
}

static uint32_t r_type(unsigned opcode, unsigned function, unsigned rd, unsigned rs1, unsigned rs2,
		       unsigned variant)
{
	return i_type(opcode, function, rd, rs1, variant << 5 | rs2);
}

static uint32_t s_type(unsigned opcode, unsigned function, unsigned rs1, unsigned rs2, uint32_t offset)
{
	return r_type(opcode, function, offset & 31, rs1, rs2, offset >> 5);
}

static uint32_t branch_if_zero(uint16_t word, unsigned function)
{
	uint32_t offset = gather_signed(word, "843---76215", 9);

	return s_type(BRANCH, function, 8 + (word >> 7 & 7), 0,
		      (offset & 0x7fe) | (offset >> 11 & 1) | (offset >> 12 & 1) << 11);
}

static uint32_t jump(uint16_t word, unsigned link)
{
	uint32_t offset = gather_signed(word, "b498a673215", 12);

	return (offset & 0x800ff000) | (offset & 0x7fe) << 20 | (offset >> 11 & 1) << 20 | link << 7 | JAL;
}

/* The six loads and stores of a quadrant, from the stack pointer or from one of eight registers. */
static uint32_t load_or_store(uint16_t word, bool is_64_bit)
{
	static const char *const places[][2] = { { "543---26", "543---76" },
						 { "5-----43276", "5-----43876" },
						 { "543276", "543876" } };
	unsigned kind = word >> 13 & 3;
	bool is_store = word >> 15, on_stack = word & 2;
	bool is_float = kind == 1 || (kind == 3 && !is_64_bit),
	     is_double = kind == 1 || (kind == 3 && is_64_bit);
	unsigned base = on_stack ? RISCV_SP : 8 + (word >> 7 & 7);
	unsigned reg = on_stack ? word >> (is_store ? 2 : 7) & 31 : 8 + (word >> 2 & 7);
	uint32_t offset = gather(word, places[on_stack ? 1 + is_store : 0][is_double]);

	if (is_store)
		return s_type(is_float ? STORE_FLOAT : STORE, 2 + is_double, base, reg, offset);
	return i_type(is_float ? LOAD_FLOAT : LOAD, 2 + is_double, reg, base, offset);
}

static uint32_t narrow_load_or_store(uint16_t word)
{
	unsigned base = 8 + (word >> 7 & 7), reg = 8 + (word >> 2 & 7);
	bool is_half = word >> 10 & 1;
	uint32_t offset = gather(word, is_half ? "-------1" : "------01");

	if (word >> 12 & 1)
		return 0;
	if (word >> 11 & 1)
		return s_type(STORE, is_half, base, reg, offset);
	return i_type(LOAD, !is_half ? 4 : word >> 6 & 1 ? 1 : 5, reg, base, offset);
}

static uint32_t arithmetic(uint16_t word)
{
	/* These lack their registers, but for a second source of zero. */
	static const uint32_t on_two[] = { 0x40000033, 0x4033, 0x6033, 0x7033, 0x4000003b, 0x3b, 0x02000033 };
	static const uint32_t on_one[8] = { 0x0ff07013, 0x60401013, 0x0800403b,
					    0x60501013, 0x0800003b, 0xfff04013 };
	unsigned rd = 8 + (word >> 7 & 7), low = word >> 2 & 7, which = (word >> 10 & 4) | (word >> 5 & 3);

	switch (word >> 10 & 3) {
	case 0:
	case 1:
		return i_type(IMMEDIATE, 5, rd, rd, gather(word, "5-----43210") | (word & 0x400));
	case 2:
		return i_type(IMMEDIATE, 7, rd, rd, gather_signed(word, "5-----43210", 6));
	default:
		if (which < ARRAY_SIZE(on_two))
			return on_two[which] | r_type(0, 0, rd, rd, 8 + low, 0);
		return on_one[low] ? on_one[low] | i_type(0, 0, rd, rd, 0) : 0;
	}
}

static uint32_t jump_or_add(uint16_t word)
{
	unsigned rd = word >> 7 & 31, rs2 = word >> 2 & 31;
	bool is_second = word >> 12 & 1;

	if (rs2)
		return r_type(REGISTER, 0, rd, is_second ? rd : 0, rs2, 0);
	if (!rd)
		return is_second ? EBREAK : 0;
	return i_type(JALR, 0, is_second ? RISCV_RA : 0, rd, 0);
}

uint32_t riscv_expand(uint16_t word, bool is_64_bit)
{
	unsigned rd = word >> 7 & 31;
	uint32_t small = gather_signed(word, "5-----43210", 6);

	/* In octal, the quadrant and then the function. */
	switch ((word & 3) << 3 | word >> 13) {
	case 000:
		return word >> 5
			       ? i_type(IMMEDIATE, 0, 8 + (word >> 2 & 7), RISCV_SP, gather(word, "54987623"))
			       : 0;
	case 004:
		return narrow_load_or_store(word);
	case 010:
		return i_type(IMMEDIATE, 0, rd, rd, small);
	case 011:
		return is_64_bit ? i_type(IMMEDIATE_32, 0, rd, rd, small) : jump(word, RISCV_RA);
	case 012:
		return i_type(IMMEDIATE, 0, rd, 0, small);
	case 013:
		if (rd == RISCV_SP)
			return i_type(IMMEDIATE, 0, rd, rd, gather_signed(word, "9-----46875", 10));
		return small << 12 | rd << 7 | LUI;
	case 014:
		return arithmetic(word);
	case 015:
		return jump(word, 0);
	case 016:
	case 017:
		return branch_if_zero(word, word >> 13 & 1);
	case 020:
		return i_type(IMMEDIATE, 1, rd, rd, small & 63);
	case 024:
		return jump_or_add(word);
	default:
		return load_or_store(word, is_64_bit);
	}
}
