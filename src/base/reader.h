/*
 * A bounds-checked reader of bytes in either byte order. Reading past the end gives zeros and sets `failed`,
 * which stays set, so a parser reads a whole structure and checks once.
 */
#pragma once

#include <string.h>

#include "base/util.h"

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

struct reader {
	const uint8_t *start, *at, *end;
	bool swap; /* the data's byte order is not the host's */
	bool failed;
};

/* Loads from memory of any alignment whose bounds the caller has checked. */
static inline uint16_t load_u16(const void *data, bool swap)
{
	uint16_t value;

	memcpy(&value, data, sizeof value);
	return swap ? __builtin_bswap16(value) : value;
}

static inline uint32_t load_u32(const void *data, bool swap)
{
	uint32_t value;

	memcpy(&value, data, sizeof value);
	return swap ? __builtin_bswap32(value) : value;
}

static inline uint64_t load_u64(const void *data, bool swap)
{
	uint64_t value;

	memcpy(&value, data, sizeof value);
	return swap ? __builtin_bswap64(value) : value;
}

/* The opposite, for a number of up to 8 bytes. */
static inline void store_uint(void *data, unsigned size, uint64_t value, bool big_endian)
{
	assert(data && size <= sizeof value);
	for (unsigned i = 0; i < size; i++, value >>= 8)
		((uint8_t *)data)[big_endian ? size - 1 - i : i] = (uint8_t)value;
}

static inline struct reader reader_of(struct span bytes, bool big_endian)
{
	const uint8_t *data = bytes.data ? bytes.data : (const uint8_t *)"";

	return (struct reader){ data, data, data + bytes.size, big_endian != HOST_IS_BIG_ENDIAN, false };
}

static inline size_t reader_left(const struct reader *in)
{
	return (size_t)(in->end - in->at);
}

static inline size_t reader_offset(const struct reader *in)
{
	return (size_t)(in->at - in->start);
}

static inline void reader_fail(struct reader *in)
{
	in->at = in->end;
	in->failed = true;
}

static inline bool reader_skip(struct reader *in, uint64_t size)
{
	if (__builtin_expect(size > reader_left(in), 0)) {
		reader_fail(in);
		return false;
	}
	in->at += size;
	return true;
}

/* To `offset` from the start. */
static inline bool reader_seek(struct reader *in, uint64_t offset)
{
	in->at = in->start;
	return reader_skip(in, offset);
}

/* A copy of a reader that stands at `offset` from the start. */
static inline struct reader reader_from(struct reader in, uint64_t offset)
{
	reader_seek(&in, offset);
	return in;
}

/* The next `count` items of `size` bytes; empty if they are not all there. */
static inline struct span reader_array(struct reader *in, uint64_t count, size_t size)
{
	const uint8_t *data = in->at;
	uint64_t total;

	if (__builtin_mul_overflow(count, size, &total))
		total = UINT64_MAX;
	return (struct span){ data, reader_skip(in, total) ? total : 0 };
}

static inline struct span reader_span(struct reader *in, uint64_t size)
{
	return reader_array(in, size, 1);
}

/* A reader of the next `size` bytes alone. */
static inline struct reader reader_part(struct reader *in, uint64_t size)
{
	struct span part = reader_span(in, size);

	return (struct reader){ part.data, part.data, part.data + part.size, in->swap, in->failed };
}

static inline uint8_t reader_u8(struct reader *in)
{
	return reader_skip(in, 1) ? in->at[-1] : 0;
}

static inline uint16_t reader_u16(struct reader *in)
{
	return reader_skip(in, 2) ? load_u16(in->at - 2, in->swap) : 0;
}

static inline uint32_t reader_u32(struct reader *in)
{
	return reader_skip(in, 4) ? load_u32(in->at - 4, in->swap) : 0;
}

static inline uint64_t reader_u64(struct reader *in)
{
	return reader_skip(in, 8) ? load_u64(in->at - 8, in->swap) : 0;
}

/* An unsigned number of 1, 2, 4 or 8 bytes; any other size fails. */
uint64_t reader_uint(struct reader *in, unsigned size);

static inline uint64_t reader_uleb(struct reader *in)
{
	uint64_t value = 0;

	for (unsigned shift = 0;; shift += 7) {
		uint8_t byte = reader_u8(in);

		if (shift < 64)
			value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
}

static inline int64_t reader_sleb(struct reader *in)
{
	const uint8_t *first = in->at;
	uint64_t value = reader_uleb(in);
	size_t bytes = (size_t)(in->at - first);

	return bytes && bytes < 10 ? sign_extend(value, 7 * bytes) : (int64_t)value;
}

/* A NUL-terminated string in place; "" if the NUL is missing. */
const char *reader_string(struct reader *in);
