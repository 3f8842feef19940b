/* Sorting and searching of arrays whose items start with a 64-bit key, such as an address. */
#pragma once

#include <string.h>

#include "base/util.h"

/* Stable, and several times faster than qsort on large arrays. */
void sort_by_key(void *items, size_t count, size_t item_size);

/* Stands for an item while an order is worked out. Any other item of its size is sorted as one. */
struct __attribute__((may_alias)) ordered {
	uint64_t key;
	uint64_t index;
};

void sort_ordered(struct ordered *items, size_t count);

/* By the texts that the indices pick, as strcmp() orders them. It overwrites the keys. */
void sort_by_text(struct ordered *order, size_t count, const char *const *texts);

/* A new array of the items that `order` picks, to be freed. */
void *items_in_order(const void *items, size_t item_size, const struct ordered *order, size_t count);

/*
 * In sorted `items`, how many have a key of at most `key`: the one that may cover `key` is the last of them.
 */
static inline size_t count_up_to(const void *items, size_t count, size_t item_size, uint64_t key)
{
	size_t low = 0;
	uint64_t found;

	if (!count)
		return 0;
	/* Without branches, since which half holds the key cannot be predicted. */
	for (size_t half; (half = count / 2); count -= half) {
		memcpy(&found, (const uint8_t *)items + (low + half) * item_size, sizeof found);
		low += half & -(size_t)(found <= key);
	}
	memcpy(&found, (const uint8_t *)items + low * item_size, sizeof found);
	return low + (found <= key);
}

/* In sorted `items`, the index of the first with a key of at least `key`, or `count`. */
static inline size_t count_below(const void *items, size_t count, size_t item_size, uint64_t key)
{
	return key ? count_up_to(items, count, item_size, key - 1) : 0;
}
