/* The state that values_number() keeps over blocks (values.c) and instructions (effects.c). */
#pragma once

#include "base/vec.h"
#include "code/types/values/values.h"

struct value_numbering {
	struct values *values;
	const struct typed_function *subject;
	const struct isa *isa;
	uint32_t *state; /* by location */
	uint32_t *at_ends; /* as `at_blocks` */
	uint32_t *tested; /* by block: the value that its last comparison is with 0, if any */
	uint32_t at; /* the instruction */
	uint32_t table; /* the value of the table pointer */
	VEC(struct ssa_value) list;
	VEC(struct join_input) inputs;
	VEC(struct call_values) calls;
	VEC(struct passed_value) passed;
	VEC(struct compared_values) comparisons;
	VEC(struct definition) definitions;
	VEC(struct definition) open_joins;
};

/* Turns a location's state into a value, and makes the join if the state is a pending one. */
uint32_t numbering_value_of(struct value_numbering *numbering, uint32_t location, uint32_t state);

/* Numbers what the instruction `at` reads and makes. */
void numbering_insn(struct value_numbering *numbering);

static inline uint32_t add_value(struct value_numbering *numbering, struct ssa_value value)
{
	value.insn = numbering->at;
	vec_push(&numbering->list, value);
	return numbering->list.count - 1;
}

/* A value of any kind but a sum; enum value_kind says what the other three mean to it. */
static inline uint32_t add_operation(struct value_numbering *numbering, enum value_kind kind, uint32_t a,
				     uint32_t b, int64_t constant)
{
	return add_value(numbering, (struct ssa_value){ .kind = kind, .a = a, .b = b, .constant = constant });
}

static inline uint32_t add_sum(struct value_numbering *numbering, uint32_t a, uint32_t b, int64_t scale,
			       int64_t constant)
{
	if (b == VALUE_ZERO && !constant)
		return a;
	if (scale != (int32_t)scale)
		return VALUE_UNKNOWN;
	return add_value(
		numbering,
		(struct ssa_value){
			.kind = VALUE_SUM, .a = a, .b = b, .scale = (int32_t)scale, .constant = constant });
}

static inline uint32_t add_offset(struct value_numbering *numbering, uint32_t value, int64_t offset)
{
	return add_sum(numbering, value, VALUE_ZERO, 0, offset);
}
