/* Puts together the bytes of a recording. Numbers are the kernel's, and not taken from the code under test.
 */
#pragma once

#include "../unit.h"

#include <linux/perf_event.h>

#include "perfdata/header/header.h"

struct bytes {
	uint8_t data[4096];
	size_t size, record_start;
	bool big_endian;
};

/* Each test that takes its byte order from `state` is run in both. */
#define IN_ORDER(name, test, state) ((struct CMUnitTest){ name, test, NULL, NULL, state })
#define IN_BOTH_ORDERS(test) IN_ORDER(#test, test, NULL), IN_ORDER(#test "_big_endian", test, "big")

static inline struct bytes bytes_for(void **state)
{
	return (struct bytes){ .big_endian = *state };
}

static inline void put(struct bytes *bytes, size_t size, uint64_t value)
{
	assert_true(bytes->size + size <= sizeof bytes->data);
	for (size_t i = 0; i < size; i++)
		bytes->data[bytes->size++] = value >> 8 * (bytes->big_endian ? size - 1 - i : i);
}

static inline void put_each(struct bytes *bytes, size_t size, const uint64_t *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		put(bytes, size, values[i]);
}

#define PUT(bytes, size, ...) \
	put_each(bytes, size, (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }) / 8)
#define WORDS(bytes, ...) PUT(bytes, 8, __VA_ARGS__)
#define HALVES(bytes, ...) PUT(bytes, 4, __VA_ARGS__)

/* With zeros up to `size`. */
static inline void put_text(struct bytes *bytes, size_t size, const char *text)
{
	for (size_t i = 0; i < size; i++)
		put(bytes, 1, i < strlen(text) ? text[i] : 0);
}

/* A C bit-field in its word, which a big-endian compiler fills from the top. */
static inline uint64_t bits(const struct bytes *bytes, unsigned first, unsigned width, uint64_t value)
{
	return value << (bytes->big_endian ? 64 - first - width : first);
}

static inline void begin_record(struct bytes *bytes, uint32_t type, uint16_t misc)
{
	bytes->record_start = bytes->size;
	HALVES(bytes, type);
	PUT(bytes, 2, misc, 0);
}

static inline struct record end_record(struct bytes *bytes)
{
	size_t end = bytes->size;

	bytes->size = bytes->record_start + 6;
	put(bytes, 2, end - bytes->record_start);
	bytes->size = end;
	return record_at(bytes->data + bytes->record_start, bytes->big_endian != HOST_IS_BIG_ENDIAN);
}

enum { ATTR_SIZE = 104, USUAL_PERIOD = 1000 };

/* What the tests vary in a perf_event_attr. Its event is cpu-clock, with sample_id_all. */
struct attr {
	uint64_t fields, read_format, branch_filter, user_registers, interrupt_registers;
	bool defers_call_chains;
};

static inline void put_attr(struct bytes *bytes, struct attr attr)
{
	HALVES(bytes, PERF_TYPE_SOFTWARE, ATTR_SIZE);
	WORDS(bytes, PERF_COUNT_SW_CPU_CLOCK, USUAL_PERIOD, attr.fields, attr.read_format,
	      bits(bytes, 18, 1, 1) | bits(bytes, 38, 1, attr.defers_call_chains), 0, 0, 0,
	      attr.branch_filter, attr.user_registers, 0, attr.interrupt_registers);
}

/* A header in the byte order of `like`. The events have the ids 1, 2 and so on. */
static inline void make_header(struct header *header, const struct bytes *like, const struct attr *attrs,
			       size_t count)
{
	header_init(header, like->big_endian != HOST_IS_BIG_ENDIAN);
	for (size_t i = 0; i < count; i++) {
		struct bytes event = { .big_endian = like->big_endian };

		put_attr(&event, attrs[i]);
		WORDS(&event, i + 1);
		assert_null(header_add_event(header, (struct span){ event.data, ATTR_SIZE },
					     (struct span){ event.data + ATTR_SIZE, 8 }));
	}
	assert_null(header_finish(header));
}

static inline void assert_span(struct span span, const char *text)
{
	assert_int_equal(span.size, strlen(text));
	assert_memory_equal(span.data, text, span.size);
}
