/*
 * What a profile is to tell apart beside addresses and events. Each view adds what it needs to one spec, and
 * the samples are counted once for all. Memory follows the distinct keys, so nothing is kept unasked.
 */
#pragma once

#include "samples/consumer.h"

/* The parts of a profile that are more than a value of each sample. */
enum keep {
	KEEP_STACKS = 1 << 0,
	KEEP_HISTORY = 1 << 1, /* with KEEP_STACKS: a sample's branches come before its callers */
	KEEP_UNMAPPED_CALLERS = 1 << 2, /* with KEEP_STACKS */
	KEEP_CALLS = 1 << 3,
	KEEP_EDGES = 1 << 4,
	KEEP_EDGE_CYCLES = 1 << 5,
	KEEP_RUNS = 1 << 6,
	KEEP_TRACED_ACCESSES = 1 << 7,
	KEEP_THREAD_TIMES = 1 << 8, /* when each thread did what */
	KEEP_HIT_TIMES = 1 << 9, /* when, and in which thread, each hit's samples came */
	KEEP_FINE_TIMES = 1 << 10, /* with that: in as many slices as the limit on moments allows */
};

enum { MAX_FIELD_WORDS = 5 };

/* A value that is taken from each sample. Any code may make one, also at run time. */
struct profile_field {
	uint64_t recorded_as; /* the SAMPLE_ bits that it reads */
	uint16_t offset, size; /* of a number of 2, 4 or 8 bytes in struct located_sample */
	bool is_of_access; /* it is about the sampled access, not about callers or branches */
	uint64_t quantum; /* unless 0, the number is rounded down to a multiple of it */

	/* For a computed value, in place of `offset`. It fills `size` bytes, which are zeroed. */
	void (*compute)(const struct located_sample *sample, void *value);

	/* For a value of any length, in place of both. It appends to the empty `out`; see field_bytes(). */
	void (*append)(const struct profile_field *field, const struct located_sample *sample,
		       struct buffer *out);
	uint64_t arguments[3]; /* say what `append` is to take */
};

/* The start of a field that is a member of struct located_sample. */
#define FIELD_OF(member, sample_bits) \
	.recorded_as = (sample_bits), .offset = offsetof(struct located_sample, member), \
	.size = sizeof(((struct located_sample *)0)->member)

enum { DEFAULT_MAX_STACK = 8192 }; /* more than a record can hold */

/* A zeroed one asks for addresses and events alone. */
struct profile_spec {
	unsigned keep; /* enum keep */
	unsigned max_stack; /* 0 for the default */
	VEC(struct profile_field) fields; /* their values lie in this order, each in whole words */
	size_t value_words; /* of all; what is appended comes after them */
	size_t last_appended; /* the position after the last field that appends; 0 if none does */
};

void spec_add_field(struct profile_spec *spec, const struct profile_field *field);
void spec_add(struct profile_spec *spec, const struct profile_spec *more);
void spec_deinit(struct profile_spec *spec);

bool spec_has_field(const struct profile_spec *spec, const struct profile_field *field);

/* Whether a profile that was counted for `spec` will do for `other` too. */
bool spec_covers(const struct profile_spec *spec, const struct profile_spec *other);

/* The field's part of a sample's values; zeros if it was not kept, or if `values` is NULL. */
NEVER_NULL const uint64_t *spec_value(const struct profile_spec *spec, const uint64_t *values,
				      const struct profile_field *field);

/* Of a field that appends. Its word has their size, and in its upper half how many words later they start. */
static inline struct span field_bytes(const uint64_t *value)
{
	return (struct span){ (const uint8_t *)(value + (*value >> 32)), (uint32_t)*value };
}

/* The words that a sample's values take, with all that is appended. */
static inline size_t spec_words_of(const struct profile_spec *spec, const uint64_t *values)
{
	if (!spec->last_appended || !values)
		return values ? spec->value_words : 0;
	struct span last = field_bytes(values + spec->last_appended - 1);

	return align_up((size_t)(last.data - (const uint8_t *)values) + last.size, sizeof *values) /
	       sizeof *values;
}

/* Those that it tells apart; their quantum is 0 if it has none. */
struct time_slices spec_time_slices(const struct profile_spec *spec);

static inline size_t field_words(const struct profile_field *field)
{
	return (field->size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

/* The value of a field that is not computed. */
static inline uint64_t field_number(const struct profile_field *field, const struct located_sample *sample)
{
	const uint8_t *at = (const uint8_t *)sample + field->offset;

	return field->size == sizeof(uint64_t)	 ? load_u64(at, false)
	       : field->size == sizeof(uint32_t) ? load_u32(at, false)
						 : load_u16(at, false);
}

static inline unsigned spec_max_stack(const struct profile_spec *spec)
{
	return spec->max_stack ? spec->max_stack : DEFAULT_MAX_STACK;
}
