/* What every file needs and C lacks: a few macros, spans of bytes and ranges of addresses. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define BIT(n) (UINT64_C(1) << (n))

/* -1, 0 or 1, for sort callbacks. In `COMPARE(a, b) ?: COMPARE(c, d)` the second breaks a tie. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Declares `item` as a pointer to each of `count` items in turn. An empty array may be NULL. */
#define array_for_each(item, array, count) \
	for (__typeof__(*(array)) *item = (array); (item) && (item) < (array) + (count); (item)++)

/* The size of a cache line on the machine that hotlens runs on; a wrong guess costs only time. */
enum { HOST_CACHE_LINE = 64 };

#define PRINTF_LIKE(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))
#define MUST_USE __attribute__((warn_unused_result))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define UNUSED __attribute__((unused))

/* Bytes that belong to someone else. */
struct span {
	const uint8_t *data;
	size_t size;
};

/* The addresses from `start` up to, but without, `end`. */
struct range {
	uint64_t start, end;
};

static inline bool range_contains(struct range range, uint64_t address)
{
	return address >= range.start && address < range.end;
}

/* False if any of the bytes asked for lies outside `whole`. */
static inline bool span_slice(struct span whole, uint64_t offset, uint64_t size, struct span *part)
{
	if (offset > whole.size || size > whole.size - offset)
		return false;
	*part = (struct span){ whole.data + offset, size };
	return true;
}

/* The bytes of `whole` from `offset` on; none if that lies past its end. */
static inline struct span span_from(struct span whole, uint64_t offset)
{
	return offset < whole.size ? (struct span){ whole.data + offset, whole.size - offset }
				   : (struct span){ NULL, 0 };
}

/* `alignment` is a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
	return (value + alignment - 1) & ~(alignment - 1);
}

/* The low `bits` (1 to 64) of `value`, as a two's-complement number. */
static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
	assert(bits >= 1 && bits <= 64);
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

/* The size of a difference, whichever its sign. Unlike llabs(), it takes any value. */
static inline uint64_t magnitude(uint64_t difference)
{
	return difference >> 63 ? -difference : difference;
}

static inline double percent_of(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

/* Yes, no, or not known: an option that the user did not give, or a fact that was not recorded. */
enum choice { CHOICE_UNMADE, CHOICE_YES, CHOICE_NO };

static inline bool choice_or(enum choice choice, bool otherwise)
{
	return choice == CHOICE_UNMADE ? otherwise : choice == CHOICE_YES;
}
