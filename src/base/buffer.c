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

static ALWAYS_INLINE void add_number(struct buffer *buffer, uint64_t value, unsigned base, int width,
				     char pad)
{
	const char *digits = "0123456789abcdef";
	int count = digit_count(value, base);

	buffer_repeat(buffer, pad, width - count);
	char *first = buffer_room(buffer, MAX_DIGITS);
	/* Two digits at a time, since each division waits for the one before. */
	for (int i = count; i > 0; i -= 2, value /= (uint64_t)base * base) {
		unsigned pair = value % ((uint64_t)base * base);

		first[MAX(i - 2, 0)] = digits[pair / base];
		first[i - 1] = digits[pair % base];
	}
	buffer->size += (size_t)count;
	if (width < 0)
		buffer_repeat(buffer, pad, -width - count);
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
	uint64_t hundredths = (uint64_t)scaled + (scaled - (double)(uint64_t)scaled > 0.5);
	size_t start = buffer->size;

	add_number(buffer, hundredths / 100, 10, MAX(width - 3, 0), ' ');
	buffer_add(buffer, (char[]){ '.', (char)('0' + hundredths / 10 % 10), (char)('0' + hundredths % 10) },
		   3);
	if (width < 0)
		buffer_repeat(buffer, ' ', -width - (ptrdiff_t)(buffer->size - start));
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

const char *buffer_drain(struct buffer *buffer, struct arena *arena)
{
	const char *text = arena_strdup(arena, buffer_string(buffer));

	buffer->size = 0;
	return text;
}

const char *buffer_move_to_arena(struct buffer *buffer, struct arena *arena)
{
	const char *text = buffer_drain(buffer, arena);

	buffer_deinit(buffer);
	return text;
}

void buffer_bytes(struct buffer *buffer, struct span bytes, const char *between)
{
	for (size_t i = 0; i < bytes.size; i++) {
		buffer_text(buffer, i ? between : "");
		buffer_hex_zeros(buffer, bytes.data[i], 2);
	}
}
