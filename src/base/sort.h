/* Sorting and searching of arrays whose items start with a 64-bit key, such as an address. */
#pragma once

#include <string.h>

#include "base/reader.h"
#include "base/util.h"

/* Stable, and several times faster than qsort on large arrays. */
void sort_by_key(void *items, size_t count, size_t item_size);

/* An item's sort key and its index in its array. Sorting these gives an order without moving the items. */
struct __attribute__((may_alias)) ordered {
	uint64_t key;
	uint64_t index;
};

void sort_ordered(struct ordered *items, size_t count);

/* Sorts by `texts[index]`, as strcmp() orders them. It overwrites the keys. */
void sort_by_text(struct ordered *order, size_t count, const char *const *texts);

/* A new array of the items that `order` picks, to be freed. */
void *items_in_order(const void *items, size_t item_size, const struct ordered *order, size_t count);

static inline uint64_t item_key(const void *items, size_t index, size_t item_size)
{
	return load_u64((const uint8_t *)items + index * item_size, false);
}

/* In sorted `items`, how many have a key of at most `key`. */
static inline size_t count_up_to(const void *items, size_t count, size_t item_size, uint64_t key)
{
	size_t low = 0;

	if (!count)
		return 0;
	/* Without branches, since which half holds the key cannot be predicted. */
	for (size_t half; (half = count / 2); count -= half)
		low += half & -(size_t)(item_key(items, low + half, item_size) <= key);
	return low + (item_key(items, low, item_size) <= key);
}

/* In sorted `items`, the index of the first with a key of at least `key`, or `count`. */
static inline size_t count_below(const void *items, size_t count, size_t item_size, uint64_t key)
{
	return key ? count_up_to(items, count, item_size, key - 1) : 0;
}

/* In sorted `items`, the last with a key of at most `key`, or NULL. */
static inline void *last_up_to(const void *items, size_t count, size_t item_size, uint64_t key)
{
	size_t before = count_up_to(items, count, item_size, key);

	return before ? (uint8_t *)items + (before - 1) * item_size : NULL;
}

/* In sorted `items`, the first with exactly this key, or NULL. */
static inline void *first_with_key(const void *items, size_t count, size_t item_size, uint64_t key)
{
	size_t at = count_below(items, count, item_size, key);

	return at < count && item_key(items, at, item_size) == key ? (uint8_t *)items + at * item_size : NULL;
}

/* Those for a vector (see vec.h). */
#define VEC_ARRAY(vec) (vec)->items, (vec)->count, sizeof *(vec)->items
#define vec_sort_by_key(vec) sort_by_key(VEC_ARRAY(vec))
#define vec_count_up_to(vec, key) count_up_to(VEC_ARRAY(vec), key)
#define vec_count_below(vec, key) count_below(VEC_ARRAY(vec), key)
#define vec_last_up_to(vec, key) ((__typeof__((vec)->items))last_up_to(VEC_ARRAY(vec), key))
#define vec_first_with_key(vec, key) ((__typeof__((vec)->items))first_with_key(VEC_ARRAY(vec), key))

/* For any other order: how many indices below `count` meet a condition that only the first ones meet. */
#define count_while(index, count, condition) \
	({ \
		size_t low_ = 0; \
		for (size_t high_ = (count); low_ < high_;) { \
			size_t index = low_ + (high_ - low_) / 2; \
			if (condition) \
				low_ = index + 1; \
			else \
				high_ = index; \
		} \
		low_; \
	})
