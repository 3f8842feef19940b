/* The fields that records and the header are made of, in the host's byte order. */
#pragma once

#include <linux/perf_event.h>

#include "base/buffer.h"
#include "perfdata/format.h"

static inline void put_u32(struct buffer *out, uint32_t value)
{
	buffer_add(out, &value, sizeof value);
}

static inline void put_u64(struct buffer *out, uint64_t value)
{
	buffer_add(out, &value, sizeof value);
}

static inline size_t padded_size(const char *text)
{
	return align_up(strlen(text) + 1, sizeof(uint64_t));
}

static inline void put_padded(struct buffer *out, const char *text)
{
	buffer_text(out, text);
	buffer_repeat(out, 0, (ptrdiff_t)(padded_size(text) - strlen(text)));
}

static inline void put_string(struct buffer *out, const char *text)
{
	put_u32(out, padded_size(text));
	put_padded(out, text);
}

/* Returns where the record starts, for end_record(). */
static inline size_t begin_record(struct buffer *out, uint32_t type, uint16_t misc)
{
	buffer_add(out, &(struct perf_event_header){ type, misc, 0 }, RECORD_HEADER_SIZE);
	return out->size - RECORD_HEADER_SIZE;
}

static inline void end_record(struct buffer *out, size_t start)
{
	uint16_t size = out->size - start;

	memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof size);
}
