/* Private to this folder: a print format, compiled. It is a list of steps, whose arguments are expressions.
 */
#pragma once

#include "perfdata/tracepoints/tracepoint.h"

/* What the tracepoints of one recording share. */
struct tracing_kernel {
	bool swap, is_big_endian;
	unsigned long_size;
	const struct number_name *strings; /* the constant texts that fields point to, by address */
	size_t string_count;
};

struct number_name {
	uint64_t number;
	struct span name;
};

enum expression_kind {
	EXPRESSION_UNKNOWN,
	EXPRESSION_CONSTANT, /* both a number and a text */
	EXPRESSION_FIELD,
	EXPRESSION_CONTENTS, /* the bytes that a dynamic field stands for */
	EXPRESSION_LENGTH,
	EXPRESSION_ELEMENT,
	EXPRESSION_CAST,
	EXPRESSION_CHOICE,

	/* These are only texts. */
	EXPRESSION_WORD, /* a string, or the name of a value that the file does not give */
	EXPRESSION_BITMASK,
	EXPRESSION_CPUMASK,
	EXPRESSION_FLAGS,
	EXPRESSION_SYMBOLIC,
	EXPRESSION_HEX,
	EXPRESSION_ARRAY,

	/* Operators, in the order of their spellings in expressions.c. From here on they give an int. */
	EXPRESSION_NOT,
	EXPRESSION_AND,
	EXPRESSION_OR,
	EXPRESSION_EQUAL,
	EXPRESSION_UNEQUAL,
	EXPRESSION_LESS,
	EXPRESSION_AT_MOST,
	EXPRESSION_GREATER,
	EXPRESSION_AT_LEAST,

	/* From here on, their operands' type. */
	EXPRESSION_LEFT_SHIFT,
	EXPRESSION_RIGHT_SHIFT,
	EXPRESSION_COMPLEMENT,
	EXPRESSION_BIT_AND,
	EXPRESSION_BIT_OR,
	EXPRESSION_BIT_XOR,
	EXPRESSION_PLUS,
	EXPRESSION_MINUS,
	EXPRESSION_TIMES,
	EXPRESSION_QUOTIENT,
	EXPRESSION_REMAINDER,
};

/* One of C's integer types. */
struct integer_type {
	uint8_t size;
	bool is_signed;
};

struct expression {
	enum expression_kind kind;
	struct integer_type type; /* of its value */
	struct integer_type working_type; /* that an operator's operands are converted to */
	uint8_t pointee_size; /* of a cast to a pointer to integers; else 0 */
	bool is_absent; /* as the first operand of a sign is */
	const struct expression *operands[3];
	const struct tracepoint_field *field;
	uint64_t number;
	struct span text; /* of a constant; or what goes between flags or bytes */
	const struct number_name *names;
	size_t name_count;
};

enum step_flag { STEP_LEFT = 1, STEP_ZEROS = 2, STEP_PREFIX = 4, STEP_PLUS = 8, STEP_BLANK = 16 };

/* A literal and then, unless `conversion` is 0, a conversion as printf() has them. */
struct print_step {
	struct span literal;
	char conversion;
	uint8_t size; /* of the number that it takes */
	uint8_t flags; /* enum step_flag */
	bool is_plain; /* it has no flag, no width and no precision */
	int width, precision; /* the second is -1 if there is none */
	const char *extension; /* the letters after %p */
	const struct expression *value, *given_width, *given_precision; /* the last two may be NULL */
};

enum { WIDEST_CONVERSION = 4096 };

/* Reads a description (see parser.h). */
struct format_compiler {
	struct reader in;
	struct tracepoint *tracepoint;
	struct arena *arena;
};

static inline uint64_t low_bytes(uint64_t number, unsigned size)
{
	return number & UINT64_MAX >> (64 - 8 * size);
}

static inline uint64_t converted(uint64_t number, struct integer_type type)
{
	return type.is_signed ? (uint64_t)sign_extend(number, 8 * type.size) : low_bytes(number, type.size);
}

static inline bool is_integer_size(uint64_t size)
{
	return size && size <= sizeof(uint64_t) && !(size & (size - 1));
}

static inline const struct expression *without_casts(const struct expression *expression)
{
	while (expression->kind == EXPRESSION_CAST)
		expression = expression->operands[0];
	return expression;
}

/* steps.c: NULL if the description is damaged. */
const struct tracepoint *tracepoint_compile(struct span description, const char *system,
					    struct tracing_kernel *kernel, struct arena *arena);

/* expressions.c: the next argument. */
NEVER_NULL const struct expression *compile_argument(struct format_compiler *compiler);

/* evaluate.c. Each marks the printer as damaged where it has no answer. */
uint64_t evaluate(struct trace_printer *printer, const struct expression *expression);
struct span field_contents(struct trace_printer *printer, const struct tracepoint_field *field);

/* Of an array or a dynamic field. */
struct span evaluate_bytes(struct trace_printer *printer, const struct expression *expression);

/* Element `index` of an array of numbers. */
uint64_t element_at(struct trace_printer *printer, struct span array, uint64_t index, uint64_t size);

/* texts.c: what %s prints. */
void print_as_text(struct trace_printer *printer, const struct expression *expression);

/* The first `bits` of an array of longs, in hexadecimal or as a list of ranges. */
void print_bitmap(struct trace_printer *printer, struct span longs, size_t bits, bool as_list);

/* pointers.c: what %p prints. */
void print_pointer(struct trace_printer *printer, const struct print_step *step, int width);
