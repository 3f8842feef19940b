/* Writes protocol buffers. A message is put together in a buffer of its own, and then added to its parent. */
#pragma once

#include "base/buffer.h"

enum { WIRE_NUMBER = 0, WIRE_BYTES = 2 };

static inline void put_present_number(struct buffer *out, unsigned field, uint64_t value)
{
	buffer_uleb(out, field << 3 | WIRE_NUMBER);
	buffer_uleb(out, value);
}

/* Leaves out a 0, for the usual field that reads so if it is absent. */
static inline void put_number(struct buffer *out, unsigned field, uint64_t value)
{
	if (value)
		put_present_number(out, field, value);
}

/* A string or a message. Empties `bytes`. */
static inline void put_bytes(struct buffer *out, unsigned field, struct buffer *bytes)
{
	buffer_uleb(out, field << 3 | WIRE_BYTES);
	buffer_uleb(out, bytes->size);
	buffer_add(out, bytes->data, bytes->size);
	bytes->size = 0;
}
