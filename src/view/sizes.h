/* Sizes of memory, as perf words them. */
#pragma once

#include "base/buffer.h"

/* "4K", "2M", "1024M", "24G". */
static inline void word_binary_size(struct buffer *out, uint64_t bytes)
{
	const char *unit = "BKMG";

	for (; bytes / 1024 > 1 && unit[1]; unit++)
		bytes /= 1024;
	buffer_decimal(out, bytes, 0);
	buffer_char(out, *unit);
}
