/*
 * Numbers the values in a function's registers and stack slots, in static single assignment form. Each value
 * is `root * factor + offset`, where a "root" is a value that cannot be put in terms of another. Copies,
 * spills and constant offsets make no new root, so what is learnt of a pointer anywhere holds for all its
 * life.
 */
#pragma once

#include "code/types/values/calls.h"
#include "code/types/values/frame.h"

/* The values that every function has. An address that the code makes is one of them plus a constant. */
enum { VALUE_UNKNOWN, VALUE_ZERO, VALUE_IMAGE, VALUE_FRAME, VALUE_THREAD, VALUE_PER_CPU, FIRST_OWN_VALUE };

enum value_kind {
	VALUE_OPAQUE,
	VALUE_ENTRY, /* what location `a` held when the function was entered */
	VALUE_JOIN, /* one of the `b` inputs from the `a`th on; `scale` is 1 if an instruction selects it */
	VALUE_SUM, /* a + b * scale + constant */
	VALUE_PRODUCT, /* a * b */
	VALUE_HIGH_PRODUCT, /* (a * (b >> constant)) >> constant, if b has no lower bits */
	VALUE_AND, /* a & constant */
	VALUE_OR, /* a | constant */
	VALUE_SHIFT, /* a >> constant */
	VALUE_LOAD, /* the word `constant` bytes into the `a`th access */
	VALUE_RESULT, /* of the `a`th call; `b` is 1 for the second register */
	VALUE_PAIR, /* a vector of a and b; as a word it is a */
};

/* root * factor + offset */
struct linear {
	uint32_t root;
	int32_t factor;
	int64_t offset;
};

struct ssa_value {
	uint8_t kind;
	uint32_t insn; /* that makes it; for a join, where the paths meet */
	uint32_t a, b;
	int32_t scale;
	int32_t stride; /* as a number, a root is `remainder` plus a multiple of this */
	int64_t constant, remainder;
	struct linear form; /* a root's is itself; a sum that is a root leaves its constant parts out of it */
};

struct join_input {
	uint32_t value;
	uint32_t insn; /* the last on the way from there */
	/* that way is taken only if the value is 0, and compilers then use it as any null pointer */
	bool is_null;
};

struct access_values {
	uint32_t insn;
	uint32_t base; /* the address is this value plus `offset` */
	int64_t offset;
	uint32_t stored, loaded; /* VALUE_UNKNOWN unless a word or more is moved whole */
};

struct passed_value {
	uint32_t place; /* as in struct argument */
	uint32_t value;
};

/* A call, a tail call, or a return, which passes the result register. */
struct call_values {
	uint32_t insn;
	uint32_t target; /* the value that is called, if no name is known */
	uint32_t first_passed, passed_count;
	struct callee callee;
};

/* Two words that are tested for equality. */
struct compared_values {
	uint32_t insn;
	uint32_t values[2];
};

struct definition {
	uint32_t location, value;
};

struct values {
	struct ssa_value *list;
	uint32_t count;
	uint32_t *order; /* all but the fixed ones, each after what it is made from, loops aside */
	uint32_t order_count;
	struct join_input *inputs;
	struct access_values *accesses;
	uint32_t access_count;
	struct call_values *calls;
	uint32_t call_count;
	struct passed_value *passed;
	struct compared_values *comparisons;
	uint32_t comparison_count;
	const struct frame_pointers *frame;

	/* A location is a register that the function uses, or a word of its frame that only it can change. */
	uint32_t location_count, register_count;
	uint8_t register_locations[REG_COUNT]; /* one more than the location; 0 if it is not used */
	uint8_t registers[REG_COUNT]; /* by location */
	uint64_t *slots; /* their offsets plus SLOT_BIAS, ascending */
	uint32_t *at_entry; /* by location; VALUE_UNKNOWN if nothing reads it */
	uint32_t *at_blocks; /* by block, then by location; likewise */
	struct definition *definitions;
	struct insn_values {
		uint32_t first_access, first_definition, definition_count;
	} * insns;
};

/* Lets signed offsets be sorted and searched as unsigned keys. */
#define SLOT_BIAS (UINT64_C(1) << 62)

/* `shared` lists the parts of the frame that other code may change, as sorted offsets plus SLOT_BIAS. */
void values_number(struct values *values, const struct typed_function *subject,
		   const struct frame_pointers *frame, const struct range *shared, size_t shared_count);

/* These give NO_INDEX for one that is not followed. */
uint32_t values_register_location(const struct values *values, uint8_t reg);
uint32_t values_slot_location(const struct values *values, int64_t offset);

static inline int64_t offset_sum(int64_t a, int64_t b)
{
	return (int64_t)((uint64_t)a + (uint64_t)b);
}

/* The form of a value plus a constant. */
static inline struct linear values_plus(const struct values *values, uint32_t value, int64_t offset)
{
	struct linear form = values->list[value].form;

	form.offset = offset_sum(form.offset, offset);
	return form;
}

static inline struct linear values_address(const struct values *values, uint32_t access)
{
	return values_plus(values, values->accesses[access].base, values->accesses[access].offset);
}

/* The value that an instruction leaves in a location; `otherwise` if it does not change it. */
static inline uint32_t values_after(const struct values *values, uint32_t insn, uint32_t location,
				    uint32_t otherwise)
{
	const struct insn_values *own = &values->insns[insn];

	for (uint32_t i = own->first_definition + own->definition_count; i-- > own->first_definition;)
		if (values->definitions[i].location == location)
			return values->definitions[i].value;
	return otherwise;
}

/* The steps of values_number(). */
void values_choose_locations(struct values *values, const struct typed_function *subject,
			     const struct range *shared, size_t shared_count);
void values_simplify(struct values *values, struct arena *arena);

static inline uint64_t common_divisor(uint64_t a, uint64_t b)
{
	while (b && a != 1) {
		uint64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}
