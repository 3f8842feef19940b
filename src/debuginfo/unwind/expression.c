#include "debuginfo/unwind/expression.h"

#include <dwarf.h>

enum { DEEPEST_STACK = 16 };

struct evaluator {
	struct thread_state *state;
	uint64_t cfa;
	uint64_t stack[DEEPEST_STACK];
	unsigned depth;
};

static bool push(struct evaluator *evaluator, uint64_t value)
{
	if (evaluator->depth == DEEPEST_STACK)
		return false;
	evaluator->stack[evaluator->depth++] = value;
	return true;
}

static bool push_register(struct evaluator *evaluator, uint64_t number, uint64_t offset)
{
	uint64_t value;

	return thread_register(evaluator->state, number, &value) && push(evaluator, value + offset);
}

/* Applies an operation to the stack's top two values, of which `b` was the upper. False if unknown. */
static bool combine(uint8_t atom, uint64_t *a, uint64_t b)
{
	int order = COMPARE((int64_t)*a, (int64_t)b);
	const struct {
		uint8_t atom;
		uint64_t result;
	} results[] = {
		{ DW_OP_plus, *a + b },
		{ DW_OP_minus, *a - b },
		{ DW_OP_mul, *a * b },
		{ DW_OP_and, *a & b },
		{ DW_OP_or, *a | b },
		{ DW_OP_xor, *a ^ b },
		{ DW_OP_shl, b < 64 ? *a << b : 0 },
		{ DW_OP_shr, b < 64 ? *a >> b : 0 },
		{ DW_OP_drop, *a },
		{ DW_OP_eq, order == 0 },
		{ DW_OP_ne, order != 0 },
		{ DW_OP_lt, order < 0 },
		{ DW_OP_le, order <= 0 },
		{ DW_OP_gt, order > 0 },
		{ DW_OP_ge, order >= 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(results); i++) {
		if (results[i].atom == atom) {
			*a = results[i].result;
			return true;
		}
	}
	return false;
}

static bool apply(struct evaluator *evaluator, const Dwarf_Op *operation)
{
	uint8_t atom = operation->atom;

	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
		return push(evaluator, atom - DW_OP_lit0);
	if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
		return push(evaluator, operation->number);
	if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
		return push_register(evaluator, atom - DW_OP_breg0, operation->number);
	if (atom == DW_OP_bregx || atom == DW_OP_regx)
		return push_register(evaluator, operation->number,
				     atom == DW_OP_bregx ? operation->number2 : 0);
	if (atom == DW_OP_call_frame_cfa)
		return push(evaluator, evaluator->cfa);
	if (!evaluator->depth)
		return false;

	uint64_t *top = &evaluator->stack[evaluator->depth - 1];
	switch (atom) {
	case DW_OP_stack_value:
		return true;
	case DW_OP_dup:
		return push(evaluator, *top);
	case DW_OP_deref:
		return thread_load(evaluator->state, *top, top);
	case DW_OP_plus_uconst:
		*top += operation->number;
		return true;
	default:
		return --evaluator->depth && combine(atom, top - 1, *top);
	}
}

bool cfi_evaluate(struct cfi_expression expression, struct thread_state *state, uint64_t cfa, uint64_t *value)
{
	struct evaluator evaluator = { .state = state, .cfa = cfa };

	for (size_t i = 0; i < expression.count; i++)
		if (!apply(&evaluator, &expression.operations[i]))
			return false;
	if (evaluator.depth)
		*value = evaluator.stack[evaluator.depth - 1];
	return evaluator.depth;
}
