/* Compressed data: sections, whose size is known, and whole files, whose size is not. */
#pragma once

#include "base/buffer.h"

/* As ELF numbers them. */
enum { INFLATE_ZLIB = 1, INFLATE_ZSTD = 2 };

/* False unless the method is one of those, and the data gives exactly `size` bytes. */
bool inflate_section(uint32_t method, struct span packed, uint8_t *out, size_t size);

/* The most that data of this size is believed to hold. It is about the best that zlib can do. */
static inline uint64_t inflate_limit(size_t packed_size)
{
	return (uint64_t)packed_size * 1032 + (1 << 20);
}

/* Fills the empty `out` from an xz, zstd or gzip file. False if `packed` is none of them, or damaged. */
bool inflate_file(struct span packed, struct buffer *out);
