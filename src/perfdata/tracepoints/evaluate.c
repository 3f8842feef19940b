/* The values of fields and expressions in one sample's data. */
#include "perfdata/tracepoints/program.h"

const struct tracepoint_field *tracepoint_field_hashed(const struct tracepoint *tracepoint,
						       uint64_t name_hash)
{
	/* From the end, since a tracepoint's own field may have the name of a common one. */
	for (size_t i = tracepoint ? tracepoint->field_count : 0; i--;)
		if (tracepoint->fields[i].name_hash == name_hash)
			return &tracepoint->fields[i];
	return NULL;
}

static inline bool read_integer(struct span data, uint64_t offset, uint64_t size, bool swap, uint64_t *number)
{
	struct span bytes;

	if (!is_integer_size(size) || !span_slice(data, offset, size, &bytes))
		return false;
	*number = size == sizeof(uint64_t)   ? load_u64(bytes.data, swap)
		  : size == sizeof(uint32_t) ? load_u32(bytes.data, swap)
		  : size == sizeof(uint16_t) ? load_u16(bytes.data, swap)
					     : *bytes.data;
	return true;
}

bool tracepoint_number(const struct tracepoint *tracepoint, const struct tracepoint_field *field,
		       struct span data, uint64_t *number)
{
	return field && read_integer(data, field->offset, field->size, tracepoint->kernel->swap, number);
}

static uint64_t no_value(struct trace_printer *printer)
{
	printer->is_damaged = true;
	return 0;
}

uint64_t element_at(struct trace_printer *printer, struct span array, uint64_t index, uint64_t size)
{
	uint64_t number;

	return index < array.size && read_integer(array, index * size, size,
						  printer->tracepoint->kernel->swap, &number)
		       ? number
		       : no_value(printer);
}

static inline uint64_t field_value(struct trace_printer *printer, const struct tracepoint_field *field)
{
	uint64_t number;

	return tracepoint_number(printer->tracepoint, field, printer->data, &number) ? number
										     : no_value(printer);
}

struct span field_contents(struct trace_printer *printer, const struct tracepoint_field *field)
{
	uint64_t offset = field->offset, size = field->size ?: span_from(printer->data, offset).size;
	struct span bytes = { 0 };

	if (field->traits & FIELD_IS_DYNAMIC) {
		uint64_t place = field_value(printer, field);

		offset = (uint16_t)place + (field->traits & FIELD_IS_RELATIVE ? offset + field->size : 0);
		size = (uint16_t)(place >> 16);
	}
	if (size && !span_slice(printer->data, offset, size, &bytes))
		no_value(printer);
	return bytes;
}

struct span evaluate_bytes(struct trace_printer *printer, const struct expression *expression)
{
	expression = without_casts(expression);
	if (expression->field)
		return field_contents(printer, expression->field);
	no_value(printer);
	return (struct span){ 0 };
}

static uint64_t divide(struct trace_printer *printer, const struct expression *division, uint64_t a,
		       uint64_t b)
{
	bool is_signed = division->working_type.is_signed;
	uint64_t quotient;

	if (!b)
		return no_value(printer);
	quotient = is_signed ? magnitude(a) / magnitude(b) : a / b;
	quotient = is_signed && (a ^ b) >> 63 ? -quotient : quotient;
	return division->kind == EXPRESSION_QUOTIENT ? quotient : a - quotient * b;
}

static uint64_t operate(struct trace_printer *printer, const struct expression *operation)
{
	struct integer_type type = operation->working_type;
	uint64_t a = converted(evaluate(printer, operation->operands[0]), type);
	uint64_t b = converted(evaluate(printer, operation->operands[1]), type);
	int order = type.is_signed ? COMPARE((int64_t)a, (int64_t)b) : COMPARE(a, b);

	switch (operation->kind) {
	case EXPRESSION_NOT:
		return !b;
	case EXPRESSION_EQUAL:
		return order == 0;
	case EXPRESSION_UNEQUAL:
		return order != 0;
	case EXPRESSION_LESS:
		return order < 0;
	case EXPRESSION_AT_MOST:
		return order <= 0;
	case EXPRESSION_GREATER:
		return order > 0;
	case EXPRESSION_AT_LEAST:
		return order >= 0;
	case EXPRESSION_LEFT_SHIFT:
		return a << b % 64;
	case EXPRESSION_RIGHT_SHIFT:
		return type.is_signed ? (uint64_t)((int64_t)a >> b % 64) : a >> b % 64;
	case EXPRESSION_COMPLEMENT:
		return ~b;
	case EXPRESSION_BIT_AND:
		return a & b;
	case EXPRESSION_BIT_OR:
		return a | b;
	case EXPRESSION_BIT_XOR:
		return a ^ b;
	case EXPRESSION_PLUS:
		return a + b;
	case EXPRESSION_MINUS:
		return a - b;
	case EXPRESSION_TIMES:
		return a * b;
	default:
		return divide(printer, operation, a, b);
	}
}

static uint64_t evaluate_composite(struct trace_printer *printer, const struct expression *expression)
{
	const struct expression *const *operands = expression->operands;

	switch (expression->kind) {
	case EXPRESSION_LENGTH:
		return field_contents(printer, expression->field).size;
	case EXPRESSION_ELEMENT:
		return element_at(printer, evaluate_bytes(printer, operands[0]),
				  evaluate(printer, operands[1]), expression->type.size);
	case EXPRESSION_CAST:
		return evaluate(printer, operands[0]);
	case EXPRESSION_CHOICE:
		return evaluate(printer, operands[evaluate(printer, operands[0]) ? 1 : 2]);
	case EXPRESSION_AND:
		return evaluate(printer, operands[0]) && evaluate(printer, operands[1]);
	case EXPRESSION_OR:
		return evaluate(printer, operands[0]) || evaluate(printer, operands[1]);
	default:
		return expression->kind >= EXPRESSION_NOT ? operate(printer, expression) : no_value(printer);
	}
}

uint64_t evaluate(struct trace_printer *printer, const struct expression *expression)
{
	if (expression->kind == EXPRESSION_CONSTANT)
		return expression->number;
	return converted(expression->kind == EXPRESSION_FIELD ? field_value(printer, expression->field)
							      : evaluate_composite(printer, expression),
			 expression->type);
}
