/* What %s makes of an expression: strings, the names of flags and of values, arrays and bitmaps. */
#include "base/sort.h"
#include "perfdata/tracepoints/program.h"

static void add_span(struct buffer *out, struct span text)
{
	buffer_add(out, text.data, text.size);
}

static void print_string(struct buffer *out, struct span bytes)
{
	buffer_add(out, bytes.data, bytes.size ? strnlen((const char *)bytes.data, bytes.size) : 0);
}

/* A field as wide as a pointer points to one of the kernel's constant strings. */
static void print_field_as_text(struct trace_printer *printer, const struct expression *expression)
{
	const struct tracing_kernel *kernel = printer->tracepoint->kernel;
	const struct tracepoint_field *field = expression->field;

	if (field->traits & FIELD_IS_ARRAY || field->size != kernel->long_size) {
		print_string(printer->out, field_contents(printer, field));
		return;
	}
	uint64_t address = low_bytes(evaluate(printer, expression), field->size);
	size_t before = count_while(i, kernel->string_count, kernel->strings[i].number < address);
	if (before < kernel->string_count && kernel->strings[before].number == address)
		add_span(printer->out, kernel->strings[before].name);
	else
		buffer_hex(printer->out, address, 0);
}

static void print_flags(struct trace_printer *printer, const struct expression *flags)
{
	const struct expression *operand = flags->operands[0];
	uint64_t left = low_bytes(evaluate(printer, operand), operand->type.size);
	struct span between = { 0 };

	for (const struct number_name *flag = flags->names; left && flag < flags->names + flags->name_count;
	     flag++) {
		if (!flag->number || (left & flag->number) != flag->number)
			continue;
		add_span(printer->out, between);
		add_span(printer->out, flag->name);
		between = flags->text;
		left &= ~flag->number;
	}
	if (left) {
		add_span(printer->out, between);
		buffer_address(printer->out, left);
	}
}

static void print_symbolic(struct trace_printer *printer, const struct expression *symbolic)
{
	const struct expression *operand = symbolic->operands[0];
	uint64_t value = evaluate(printer, operand), bits = low_bytes(value, operand->type.size);

	array_for_each (name, symbolic->names, symbolic->name_count) {
		if (name->number == value || name->number == bits) {
			add_span(printer->out, name->name);
			return;
		}
	}
	buffer_address(printer->out, bits);
}

/* No more than the array has, whatever the count says. */
static void print_array(struct trace_printer *printer, const struct expression *array)
{
	struct span bytes = evaluate_bytes(printer, array->operands[0]);
	int32_t wanted = (int32_t)evaluate(printer, array->operands[1]);
	uint64_t size = array->kind == EXPRESSION_HEX ? 1 : evaluate(printer, array->operands[2]);
	size_t count = MIN((size_t)MAX(wanted, 0), bytes.size / MAX(size, 1));

	if (array->kind == EXPRESSION_HEX) {
		buffer_bytes(printer->out, (struct span){ bytes.data, count },
			     (const char *)array->text.data);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		buffer_repeat(printer->out, ' ', i > 0);
		buffer_decimal(printer->out, element_at(printer, bytes, i, size), 0);
	}
}

/* The byte with this part of a bitmap's value. Only whole longs have their bytes in the kernel's order. */
static uint8_t bitmap_byte(const struct tracing_kernel *kernel, struct span longs, size_t index)
{
	size_t turned = index ^ (kernel->long_size - 1);

	return longs.data[kernel->is_big_endian && longs.size % kernel->long_size == 0 ? turned : index];
}

void print_bitmap(struct trace_printer *printer, struct span longs, size_t bits, bool as_list)
{
	const struct tracing_kernel *kernel = printer->tracepoint->kernel;
	struct buffer *out = printer->out;
	size_t start = out->size;

	bits = MIN(bits, 8 * longs.size);
	for (size_t byte = as_list ? 0 : (bits + 7) / 8; byte--;) {
		buffer_hex_zeros(out, bitmap_byte(kernel, longs, byte), 2);
		buffer_repeat(out, ',', byte && byte % sizeof(uint32_t) == 0);
	}
	for (size_t first = 0, end; as_list && first < bits; first = end + 1) {
		for (end = first; end < bits && bitmap_byte(kernel, longs, end / 8) >> end % 8 & 1;)
			end++;
		if (end > first)
			buffer_printf(out, "%s%zu", out->size > start ? "," : "", first);
		if (end > first + 1)
			buffer_printf(out, "-%zu", end - 1);
	}
}

void print_as_text(struct trace_printer *printer, const struct expression *expression)
{
	expression = without_casts(expression);
	switch (expression->kind) {
	case EXPRESSION_CONSTANT:
	case EXPRESSION_WORD:
		return add_span(printer->out, expression->text);
	case EXPRESSION_FIELD:
		return print_field_as_text(printer, expression);
	case EXPRESSION_CONTENTS:
		return print_string(printer->out, field_contents(printer, expression->field));
	case EXPRESSION_CHOICE:
		return print_as_text(
			printer, expression->operands[evaluate(printer, expression->operands[0]) ? 1 : 2]);
	case EXPRESSION_FLAGS:
		return print_flags(printer, expression);
	case EXPRESSION_SYMBOLIC:
		return print_symbolic(printer, expression);
	case EXPRESSION_HEX:
	case EXPRESSION_ARRAY:
		return print_array(printer, expression);
	case EXPRESSION_BITMASK:
	case EXPRESSION_CPUMASK:
		return print_bitmap(printer, field_contents(printer, expression->field), SIZE_MAX,
				    expression->kind == EXPRESSION_CPUMASK);
	default:
		printer->is_damaged = true;
	}
}
