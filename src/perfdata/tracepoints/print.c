/* Runs the steps of a print format, and prints fields that have none. */
#include <ctype.h>

#include "perfdata/tracepoints/program.h"

/* No step is begun once a sample's text is this long. The kernel's data are 8 KiB at the most. */
enum { LONGEST_TEXT = 1 << 16 };

/* The width and the precision of one conversion. */
struct padding {
	int width, precision;
	bool is_left;
};

static struct padding padding_of(struct trace_printer *printer, const struct print_step *step)
{
	int64_t width = step->given_width ? (int32_t)evaluate(printer, step->given_width) : step->width;
	int32_t precision =
		step->given_precision ? (int32_t)evaluate(printer, step->given_precision) : step->precision;

	return (struct padding){ (int)MIN(magnitude((uint64_t)width), WIDEST_CONVERSION), precision,
				 step->flags & STEP_LEFT || width < 0 };
}

static void insert(struct buffer *out, size_t at, char c, ptrdiff_t count)
{
	if (count <= 0)
		return;
	buffer_room(out, (size_t)count);
	memmove(out->data + at + count, out->data + at, out->size - at);
	memset(out->data + at, c, (size_t)count);
	out->size += (size_t)count;
}

static void pad(struct buffer *out, size_t start, struct padding padding)
{
	insert(out, padding.is_left ? out->size : start, ' ', padding.width - (ptrdiff_t)(out->size - start));
}

/* A narrow number that is printed without a sign stays narrow, as in libtraceevent. */
static uint64_t number_for(struct trace_printer *printer, const struct print_step *step, bool is_signed)
{
	uint64_t number = evaluate(printer, step->value);

	return converted(is_signed ? number : low_bytes(number, step->value->type.size),
			 (struct integer_type){ step->size, is_signed });
}

static void print_digits(struct buffer *out, uint64_t number, char conversion)
{
	if (conversion == 'x')
		buffer_hex(out, number, 0);
	else if (conversion == 'X' || conversion == 'o')
		buffer_printf(out, conversion == 'o' ? "%llo" : "%llX", (unsigned long long)number);
	else
		buffer_decimal(out, number, 0);
}

static void print_number(struct trace_printer *printer, const struct print_step *step)
{
	struct buffer *out = printer->out;
	bool is_signed = step->conversion == 'd' || step->conversion == 'i';
	uint64_t number = number_for(printer, step, is_signed);
	size_t start = out->size;

	if (is_signed && number >> 63) {
		buffer_char(out, '-');
		number = -number;
	} else if (is_signed && step->flags & (STEP_PLUS | STEP_BLANK)) {
		buffer_char(out, step->flags & STEP_PLUS ? '+' : ' ');
	}
	if (step->is_plain) {
		print_digits(out, number, step->conversion);
		return;
	}
	struct padding padding = padding_of(printer, step);
	if (step->flags & STEP_PREFIX && number && tolower(step->conversion) == 'x')
		buffer_add(out, (char[]){ '0', step->conversion }, 2);
	size_t digits = out->size;
	if (number || padding.precision)
		print_digits(out, number, step->conversion);
	if (step->flags & STEP_PREFIX && step->conversion == 'o' && (number || !padding.precision))
		insert(out, digits, '0', 1);
	if (padding.precision >= 0)
		insert(out, digits, '0',
		       MIN(padding.precision, WIDEST_CONVERSION) - (ptrdiff_t)(out->size - digits));
	else if (step->flags & STEP_ZEROS && !padding.is_left)
		insert(out, digits, '0', padding.width - (ptrdiff_t)(out->size - start));
	pad(out, start, padding);
}

static void print_text(struct trace_printer *printer, const struct print_step *step)
{
	struct buffer *out = printer->out;
	size_t start = out->size;

	if (step->conversion == 's') {
		print_as_text(printer, step->value);
	} else {
		char letter = (char)evaluate(printer, step->value);

		buffer_repeat(out, letter, letter != '\0');
	}
	if (step->is_plain)
		return;
	struct padding padding = padding_of(printer, step);
	if (padding.precision >= 0)
		out->size = MIN(out->size, start + (size_t)padding.precision);
	pad(out, start, padding);
}

/* What is printed between these two is replaced if it meets damage. */
struct attempt {
	size_t start;
	bool was_damaged;
};

static struct attempt begin_attempt(struct trace_printer *printer)
{
	struct attempt attempt = { printer->out->size, printer->is_damaged };

	printer->is_damaged = false;
	return attempt;
}

static void end_attempt(struct trace_printer *printer, struct attempt attempt)
{
	if (printer->is_damaged) {
		printer->out->size = attempt.start;
		buffer_char(printer->out, '?');
	}
	printer->is_damaged |= attempt.was_damaged;
}

static void print_conversion(struct trace_printer *printer, const struct print_step *step)
{
	struct attempt attempt = begin_attempt(printer);

	if (step->conversion == 'p')
		print_pointer(printer, step, padding_of(printer, step).width);
	else if (step->conversion == 's' || step->conversion == 'c')
		print_text(printer, step);
	else
		print_number(printer, step);
	end_attempt(printer, attempt);
}

/* Up to the literal of `end`, and without `skipped` bytes of the first literal. */
static void print_steps(struct trace_printer *printer, const struct print_step *step,
			const struct print_step *end, size_t skipped)
{
	struct buffer *out = printer->out;

	for (size_t limit = out->size + LONGEST_TEXT; step < end; step++, skipped = 0) {
		if (out->size > limit) {
			printer->is_damaged = true;
			buffer_char(out, '?');
			return;
		}
		buffer_add(out, step->literal.data + skipped, step->literal.size - skipped);
		print_conversion(printer, step);
	}
}

void trace_print(struct trace_printer *printer)
{
	const struct tracepoint *tracepoint = printer->tracepoint;

	if (!tracepoint->steps) {
		buffer_text(printer->out, "[FAILED TO PARSE]");
		trace_print_raw(printer);
		return;
	}
	const struct print_step *last = &tracepoint->steps[tracepoint->step_count - 1];
	print_steps(printer, tracepoint->steps, last, 0);
	buffer_add(printer->out, last->literal.data, last->literal.size);
}

static bool is_text(const struct tracepoint_field *field, struct span bytes, size_t length)
{
	for (size_t i = 0; i < (field->traits & FIELD_IS_TEXT ? length : bytes.size); i++)
		if (i < length ? bytes.data[i] >= 0x80 || !(isprint(bytes.data[i]) || isspace(bytes.data[i]))
			       : bytes.data[i])
			return false;
	return field->traits & FIELD_MAY_BE_TEXT;
}

static void print_raw_array(struct trace_printer *printer, const struct tracepoint_field *field)
{
	struct span bytes = field_contents(printer, field);
	size_t length = bytes.size ? strnlen((const char *)bytes.data, bytes.size) : 0;

	if (is_text(field, bytes, length)) {
		buffer_add(printer->out, bytes.data, length);
		return;
	}
	buffer_text(printer->out, "ARRAY[");
	buffer_bytes(printer->out, bytes, ", ");
	buffer_char(printer->out, ']');
}

static void print_raw_number(struct trace_printer *printer, const struct tracepoint_field *field)
{
	uint64_t number = element_at(printer, field_contents(printer, field), 0, field->size);
	bool is_signed = field->traits & FIELD_IS_SIGNED;

	if (field->traits & FIELD_IS_POINTER ||
	    (field->traits & FIELD_IS_LONG && (!is_signed || field->size == sizeof(uint32_t))))
		buffer_address(printer->out, number);
	else if (is_signed)
		buffer_printf(printer->out, "%*lld", field->size == sizeof(uint16_t) ? 2 : 1,
			      (long long)sign_extend(number, 8 * field->size));
	else
		buffer_decimal(printer->out, number, 0);
}

static void print_raw_field(struct trace_printer *printer, const struct tracepoint_field *field)
{
	const struct print_step *step = field->own_step;
	struct attempt attempt = begin_attempt(printer);

	if (field->traits & FIELD_IS_ARRAY || !is_integer_size(field->size)) {
		print_raw_array(printer, field);
	} else if (step) {
		if (step->literal.size >= 2 &&
		    memcmp(step->literal.data + step->literal.size - 2, "0x", 2) == 0)
			buffer_text(printer->out, "0x");
		print_conversion(printer, step);
	} else {
		print_raw_number(printer, field);
	}
	end_attempt(printer, attempt);
}

void trace_print_raw(struct trace_printer *printer)
{
	size_t limit = printer->out->size + LONGEST_TEXT;

	array_for_each (field, printer->tracepoint->fields, printer->tracepoint->field_count) {
		if (field->traits & FIELD_IS_COMMON)
			continue;
		buffer_char(printer->out, ' ');
		buffer_text(printer->out, field->name);
		buffer_char(printer->out, '=');
		if (printer->out->size > limit) {
			printer->is_damaged = true;
			buffer_char(printer->out, '?');
			return;
		}
		print_raw_field(printer, field);
	}
}

/* As in perf, the value runs up to the next space, with any sign that follows it. */
void trace_print_field(struct trace_printer *printer, const struct tracepoint_field *field, bool is_raw)
{
	if (is_raw || !field->labelled) {
		print_raw_field(printer, field);
		return;
	}
	const char *after = (const char *)field->labelled_end->literal.data;
	bool is_spaced = field->labelled->literal.data[field->label_size - 1] == ' ';

	print_steps(printer, field->labelled, field->labelled_end, field->label_size);
	buffer_add(printer->out, after, strcspn(after, is_spaced ? ", \n" : " \n"));
}
