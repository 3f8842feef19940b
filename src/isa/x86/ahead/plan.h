/*
 * How one x86-64 instruction is run on a copy of a thread. Whatever computes is left to a stub; whatever
 * moves the program counter or the stack pointer, or touches memory in several places, is an action of its
 * own. Only the kinds of instruction that are known to touch nothing but their operands get a stub.
 */
#pragma once

#include "isa/x86/ahead/stubs.h"

enum { LONGEST_X86_INSN = 15 };

enum plan_action {
	PLAN_STUB,
	PLAN_STUB_ON_MEMORY,
	PLAN_DIVIDE, /* by the stub; the operand is the divisor */
	PLAN_NOTHING,
	PLAN_LEA,
	PLAN_PUSH,
	PLAN_POP,
	PLAN_LEAVE,
	PLAN_BRANCH,
	PLAN_BRANCH_ON_COUNT, /* jrcxz; with a `constant` of 1, a loop instruction */
	PLAN_JUMP,
	PLAN_CALL,
	PLAN_RETURN, /* `constant` is what it frees of the stack */
	PLAN_MOVE_STRING,
	PLAN_STORE_STRING,
	PLAN_LOAD_STRING,
	PLAN_COMPARE_STRINGS,
	PLAN_SCAN_STRING,
	PLAN_SET_DIRECTION, /* to `constant` */
	PLAN_CLEAR_VECTORS, /* from the byte `constant` on */
	PLAN_GATHER,
	PLAN_PAUSE,
	PLAN_SYSTEM_CALL,
	PLAN_UNKNOWN_RESULT,
	PLAN_FAULT,
};

enum plan_operand { PLAN_CONSTANT, PLAN_REGISTER, PLAN_HIGH_BYTE, PLAN_MEMORY };
enum plan_repeat { REPEAT_NOT, REPEAT_WHILE_EQUAL, REPEAT_WHILE_UNEQUAL };

/* The registers are indexes of `integers`, but a gather's index is one of `vectors`. */
struct plan_address {
	uint64_t displacement;
	uint8_t base, index, scale, segment;
	bool is_32_bit;
};

struct plan_gather {
	uint8_t lanes, index_size;
	uint8_t mask; /* a vector, or one of `masks` */
	bool has_mask_register;
};

struct x86_plan {
	x86_stub *stub;
	struct plan_address address;
	uint64_t constant, target;
	uint32_t condition; /* see plan_condition_holds() */
	uint16_t flags_written;
	uint8_t action, length;
	uint8_t operand; /* enum plan_operand */
	uint8_t reg; /* the operand, or the destination of a lea or a gather */
	uint8_t size; /* of the operand or of one element, in bytes */
	uint8_t repeat;
	bool writes_memory, is_signed;
	bool uses_x87; /* or MMX */
	struct plan_gather gather;
};

/* `stubs` must not be full. Bytes that are no instruction are a PLAN_FAULT of their whole length. */
void x86_plan(struct x86_stubs *stubs, struct span code, uint64_t address, struct x86_plan *plan);

/* A condition is a truth table, with a bit for each state of the five flags that branches test. */
static inline bool plan_condition_holds(const struct x86_plan *plan, uint64_t flags)
{
	return plan->condition >> ((flags & (FLAG_CARRY | FLAG_PARITY)) |
				   (flags & (FLAG_ZERO | FLAG_SIGN)) >> 3 | (flags & FLAG_OVERFLOW) >> 10) &
	       1;
}

static inline uint64_t plan_address_with(const struct plan_address *address, const uint64_t *integers,
					 uint64_t index)
{
	uint64_t offset = integers[address->base] + index * address->scale + address->displacement;

	return integers[address->segment] + (address->is_32_bit ? (uint32_t)offset : offset);
}

static inline uint64_t plan_address_of(const struct x86_plan *plan, const uint64_t *integers)
{
	return plan_address_with(&plan->address, integers, integers[plan->address.index]);
}

/* Writes the low `size` bytes of a register as instructions do: only four of them clear the rest. */
static inline void plan_write_integer(uint64_t *reg, unsigned size, uint64_t value)
{
	uint64_t written = UINT64_MAX >> (64 - 8 * size);

	*reg = (size < 4 ? *reg & ~written : 0) | (value & written);
}
