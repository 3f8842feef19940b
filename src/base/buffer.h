/*
 * Bytes or text being put together in memory. A zeroed buffer is empty. The number writers exist because
 * listings print millions of numbers and printf would be most of their cost. A positive `width` pads on the
 * left, a negative one on the right, as in printf.
 */
#pragma once

#include <string.h>

#include "base/arena.h"

struct buffer {
	char *data;
	size_t size, capacity;
};

void buffer_grow(struct buffer *buffer, size_t extra);

/* Where the next `extra` bytes go. The caller adds what it wrote to `size`. */
static inline char *buffer_room(struct buffer *buffer, size_t extra)
{
	if (extra >= buffer->capacity - buffer->size)
		buffer_grow(buffer, extra);
	return buffer->data + buffer->size;
}

static inline void buffer_add(struct buffer *buffer, const void *data, size_t size)
{
	if (size)
		memcpy(buffer_room(buffer, size), data, size);
	buffer->size += size;
}

static inline void buffer_char(struct buffer *buffer, char c)
{
	*buffer_room(buffer, 1) = c;
	buffer->size++;
}

static inline void buffer_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

/* Adds `count` copies of `c`; none if `count` is not positive. */
static inline void buffer_repeat(struct buffer *buffer, char c, ptrdiff_t count)
{
	enum { USUAL = 32 }; /* a fill of fixed size takes no call and no branch */
	size_t size = count > 0 ? (size_t)count : 0;
	char *at = buffer_room(buffer, size + USUAL);

	memset(at, c, USUAL);
	if (size > USUAL)
		memset(at, c, size);
	buffer->size += size;
}

/* Drops the spaces at its end. */
static inline void buffer_trim(struct buffer *buffer)
{
	while (buffer->size && buffer->data[buffer->size - 1] == ' ')
		buffer->size--;
}

static inline int digit_count(uint64_t value, unsigned base)
{
	int count = 1;

	if (base == 16)
		return (67 - __builtin_clzll(value | 1)) / 4;
	for (; value >= 10000; value /= 10000)
		count += 4;
	return count + (value >= 10) + (value >= 100) + (value >= 1000);
}

void buffer_decimal(struct buffer *buffer, uint64_t value, int width);

/* Lower case, with no "0x". */
void buffer_hex(struct buffer *buffer, uint64_t value, int width);
void buffer_hex_zeros(struct buffer *buffer, uint64_t value, int digits);

/* As unsigned LEB128, which is also protobuf's varint. */
static inline void buffer_uleb(struct buffer *buffer, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_char(buffer, (char)(value | 0x80));
	buffer_char(buffer, (char)value);
}

/* Each as two digits. */
void buffer_bytes(struct buffer *buffer, struct span bytes, const char *between);

/* "0x1f". */
static inline void buffer_address(struct buffer *buffer, uint64_t value)
{
	buffer_text(buffer, "0x");
	buffer_hex(buffer, value, 0);
}

/* As printf's "%*.2f". */
void buffer_hundredths(struct buffer *buffer, double value, int width);

PRINTF_LIKE(2, 3) void buffer_printf(struct buffer *buffer, const char *format, ...);

/* The contents with a NUL after them, good until the buffer next changes. */
static inline const char *buffer_string(struct buffer *buffer)
{
	*buffer_room(buffer, 1) = '\0';
	return buffer->data;
}

/* The same string, handed over: the caller frees it, and uses the buffer no more. */
static inline char *buffer_release(struct buffer *buffer)
{
	return (char *)buffer_string(buffer);
}

/* The same string, in `arena`. The first leaves the buffer empty, and the second deinitialises it. */
const char *buffer_drain(struct buffer *buffer, struct arena *arena);
const char *buffer_move_to_arena(struct buffer *buffer, struct arena *arena);

static inline struct span buffer_span(const struct buffer *buffer)
{
	return (struct span){ (const uint8_t *)buffer->data, buffer->size };
}

void buffer_deinit(struct buffer *buffer);
