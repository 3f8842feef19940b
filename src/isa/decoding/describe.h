/*
 * The functions with which decoders fill in a `struct insn`. They keep `reads` and `writes` in step with
 * accesses and effects, and leave out an effect that involves a register that is not followed.
 */
#pragma once

#include <string.h>

#include "isa/isa.h"

static inline void insn_begin(struct insn *insn, uint64_t address, size_t length)
{
	/* In two halves, which compilers clear with a few stores and not with a slow string instruction. */
	memset(insn, 0, sizeof *insn / 2);
	memset((char *)insn + sizeof *insn / 2, 0, sizeof *insn / 2);
	insn->address = address;
	insn->length = (uint8_t)length;
	insn->via = REG_NONE;
}

/* Nothing is known of any register after such an instruction, but for the stack pointer. */
static inline void insn_opaque(struct insn *insn, const struct isa *isa)
{
	insn->flags |= INSN_OPAQUE;
	insn->writes |= isa->stack_pointer < REG_COUNT ? ~BIT(isa->stack_pointer) & isa->registers : 0;
}

static inline void insn_invalid(struct insn *insn, const struct isa *isa, uint64_t address, size_t length)
{
	insn_begin(insn, address, length);
	insn_opaque(insn, isa);
	insn->flags = INSN_INVALID;
}

/* The registers from `first` to `last`, as a set. */
#define REGISTERS(first, last) ((UINT64_MAX >> (63 - (last))) & (UINT64_MAX << (first)))

static inline uint64_t register_set(uint8_t reg)
{
	return reg < REG_COUNT ? BIT(reg) : 0;
}

/* `bits` is at most 64. */
static inline uint64_t low_mask(unsigned bits)
{
	return bits < 64 ? BIT(bits) - 1 : UINT64_MAX;
}

/* The bits from `first` to `last`, counted from the top as IBM does, and round the end if need be. */
static inline uint64_t mask_from_top(unsigned first, unsigned last)
{
	uint64_t from_first = UINT64_MAX >> first, to_last = UINT64_MAX << (63 - last);

	return first <= last ? from_first & to_last : from_first | to_last;
}

static inline void insn_reads(struct insn *insn, uint8_t reg)
{
	insn->reads |= register_set(reg);
}

static inline void insn_writes(struct insn *insn, uint8_t reg)
{
	insn->writes |= register_set(reg);
}

/* Returns the operand that stands for the value in memory. */
static inline uint8_t insn_access(struct insn *insn, struct memory_access access)
{
	insn_reads(insn, access.base);
	insn_reads(insn, access.index);
	if (insn->access_count == INSN_MAX_ACCESSES)
		return REG_OTHER;
	if (access.index == REG_NONE)
		access.scale = 0;
	insn->accesses[insn->access_count] = access;
	return REG_MEMORY + insn->access_count++;
}

static inline struct memory_access memory_at(uint8_t base, int64_t displacement, unsigned size,
					     unsigned flags)
{
	return (struct memory_access){ displacement, size, flags, base, REG_NONE, 0 };
}

static inline void insn_effect(struct insn *insn, struct effect effect)
{

	insn_reads(insn, effect.a);
	insn_reads(insn, effect.b);
	insn_writes(insn, effect.to);
	if (effect.a == REG_OTHER || effect.b == REG_OTHER ||
	    (effect.to >= REG_OTHER && !effect_is_comparison(&effect)) ||
	    insn->effect_count == INSN_MAX_EFFECTS)
		return;
	insn->effects[insn->effect_count++] = effect;
}

/* An operation on two operands, or on one and a constant. */
static inline struct effect effect_of(enum effect_kind kind, uint8_t to, uint8_t a, uint8_t b,
				      int64_t constant, unsigned width)
{
	return (struct effect){ .constant = constant,
				.kind = kind,
				.to = to,
				.a = a,
				.b = b,
				.scale = b != REG_NONE,
				.width = width };
}

static inline void insn_compute(struct insn *insn, enum effect_kind kind, uint8_t to, uint8_t a, uint8_t b,
				int64_t constant, unsigned width)
{
	insn_effect(insn, effect_of(kind, to, a, b, constant, width));
}

static inline void insn_add(struct insn *insn, uint8_t to, uint8_t from, int64_t constant, unsigned width)
{
	insn_compute(insn, EFFECT_SUM, to, from, REG_NONE, constant, width);
}

static inline void insn_copy(struct insn *insn, uint8_t to, uint8_t from, unsigned width)
{
	insn_add(insn, to, from, 0, width);
}

static inline void insn_extend(struct insn *insn, uint8_t to, uint8_t from, unsigned width, bool is_signed)
{
	struct effect effect = effect_of(EFFECT_SUM, to, from, REG_NONE, 0, width);

	effect.is_signed = is_signed;
	insn_effect(insn, effect);
}

static inline void insn_constant(struct insn *insn, uint8_t to, int64_t constant, unsigned width)
{
	insn_add(insn, to, REG_NONE, constant, width);
}

/* `to` gets an address that was worked out from the program counter. */
static inline void insn_address(struct insn *insn, uint8_t to, uint64_t address, unsigned width)
{
	struct effect effect = effect_of(EFFECT_SUM, to, REG_NONE, REG_NONE, (int64_t)address, width);

	effect.pc_relative = true;
	insn_effect(insn, effect);
}

static inline void insn_thread_pointer(struct insn *insn, uint8_t to, unsigned width)
{
	struct effect effect = effect_of(EFFECT_SUM, to, REG_NONE, REG_NONE, 0, width);

	effect.thread_relative = true;
	insn_effect(insn, effect);
}

static inline void insn_product(struct insn *insn, uint8_t to, uint8_t a, uint8_t factor, uint8_t addend,
				unsigned width)
{
	struct effect effect = effect_of(EFFECT_PRODUCT, to, a, addend, 0, width);

	effect.factor = factor;
	insn_reads(insn, factor);
	insn_effect(insn, effect);
}

static inline void insn_shift_left(struct insn *insn, uint8_t to, uint8_t from, unsigned count,
				   unsigned width)
{
	insn_compute(insn, EFFECT_MULTIPLY, to, from, REG_NONE, (int64_t)BIT(count), width);
}

static inline void insn_shift_right(struct insn *insn, uint8_t to, uint8_t from, unsigned count,
				    unsigned width, bool is_signed)
{
	struct effect effect = effect_of(EFFECT_SHIFT_RIGHT, to, from, REG_NONE, count, width);

	effect.is_signed = is_signed;
	insn_effect(insn, effect);
}

/*
 * to = (from rotated left by `count`) & mask, which is how several architectures copy, extend, shift and take
 * bit-fields apart. It is described as the simplest of those that fits.
 */
void insn_rotate_and_mask(struct insn *insn, uint8_t to, uint8_t from, unsigned count, uint64_t mask);

/* A load or a store of a register, by the flags of `access`. */
void insn_transfer(struct insn *insn, uint8_t reg, struct memory_access access, bool is_signed);

static inline void insn_compare(struct insn *insn, uint8_t a, uint8_t b, int64_t constant, unsigned width)
{
	insn_compute(insn, EFFECT_COMPARE, REG_NONE, a, b, constant, width);
}

static inline void insn_branch(struct insn *insn, enum insn_flow flow, uint64_t target)
{
	insn->flow = flow;
	insn->target = target;
}

static inline void insn_branch_via(struct insn *insn, enum insn_flow flow, uint8_t via)
{
	insn->flow = flow;
	insn->flags |= INSN_INDIRECT;
	insn->via = via;
	insn_reads(insn, via);
}

/* `via` holds the return address. */
static inline void insn_return(struct insn *insn, uint8_t via)
{
	insn->flow = FLOW_RETURN;
	insn_reads(insn, via);
}

static inline void insn_only_if(struct insn *insn, enum insn_condition condition)
{
	insn->flags |= INSN_CONDITIONAL;
	insn->condition = condition;
}
