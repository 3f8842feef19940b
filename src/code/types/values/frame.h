/*
 * Where the stack and frame pointers stand at each instruction, as offsets from the CFA. They are followed
 * through the code, and the unwinding rules, which are slow to read, settle what that leaves in doubt. After
 * alloca() or a realignment the stack pointer gets a made-up offset, far from all others.
 */
#pragma once

#include "code/types/function.h"

#define NOT_IN_FRAME INT64_MIN

struct frame_pointers {
	int64_t stack;
	int64_t frame; /* NOT_IN_FRAME while the register serves another purpose */
};

/* For each instruction, as they are before it. */
const struct frame_pointers *frame_follow(const struct typed_function *subject);

/* The offset that a register holds, or NOT_IN_FRAME. */
static inline int64_t frame_offset_in(const struct isa *isa, const struct frame_pointers *pointers,
				      uint8_t reg)
{
	if (reg == isa->stack_pointer)
		return pointers->stack;
	return reg == isa->frame_pointer && reg != REG_NONE ? pointers->frame : NOT_IN_FRAME;
}

/* The offset that DWARF's frame base stands for, or NOT_IN_FRAME. */
int64_t frame_base_offset(const struct typed_function *subject, const struct frame_pointers *pointers);
