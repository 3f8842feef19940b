#include "base/buffer.h"

#include <math.h>
#include <stdio.h>

#include "base/vec.h"

enum { MAX_DIGITS = 24 };

void buffer_grow(struct buffer *buffer, size_t extra)
{
	if (extra > SIZE_MAX / 2)
		memory_exhausted();
	buffer->data = vec_grown(buffer->data, &buffer->capacity, buffer->size + extra + 64, 1);
}

static void add_padded(struct buffer *buffer, const char *first, const char *end, int width, char pad)
{
	buffer_repeat(buffer, pad, width - (end - first));
	/* Byte by byte: a wide load of digits that were only just stored would stall. */
	char *out = buffer_room(buffer, MAX_DIGITS);
	for (const volatile char *digit = first; digit < end; digit++)
		*out++ = *digit;
	buffer->size += (size_t)(end - first);
	buffer_repeat(buffer, pad, -width - (end - first));
}

/* Writes backwards from `end`, and returns the first digit. */
static inline char *write_digits(char *end, uint64_t value, unsigned base)
{
	do {
		*--end = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	return end;
}

static inline void add_number(struct buffer *buffer, uint64_t value, unsigned base, int width, char pad)
{
	char digits[MAX_DIGITS], *end = digits + sizeof digits;

	add_padded(buffer, write_digits(end, value, base), end, width, pad);
}

void buffer_decimal(struct buffer *buffer, uint64_t value, int width)
{
	add_number(buffer, value, 10, width, ' ');
}

void buffer_hex(struct buffer *buffer, uint64_t value, int width)
{
	add_number(buffer, value, 16, width, ' ');
}

void buffer_hex_zeros(struct buffer *buffer, uint64_t value, int digits)
{
	add_number(buffer, value, 16, digits, '0');
}

void buffer_hundredths(struct buffer *buffer, double value, int width)
{
	double scaled = value * 100;

	/* Near a tie only printf knows which way the exact value rounds. */
	if (!(scaled >= 0 && scaled < 1e9) || fabs(scaled - (double)(uint64_t)scaled - 0.5) < 1e-6) {
		buffer_printf(buffer, "%*.2f", width, value);
		return;
	}
	uint64_t hundredths = (uint64_t)llround(scaled);
	char digits[MAX_DIGITS], *end = digits + sizeof digits;
	write_digits(end, 100 + hundredths % 100, 10);
	end[-3] = '.';
	add_padded(buffer, write_digits(end - 3, hundredths / 100, 10), end, width, ' ');
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	for (size_t room = 128;;) {
		va_list arguments;

		va_start(arguments, format);
		int length = vsnprintf(buffer_room(buffer, room), room, format, arguments);
		va_end(arguments);
		if (length < 0)
			memory_exhausted();
		if ((size_t)length < room) {
			buffer->size += (size_t)length;
			return;
		}
		room = (size_t)length + 1;
	}
}

void buffer_deinit(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}
