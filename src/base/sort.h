/* Sorting and searching of arrays whose items start with a 64-bit key, such as an address. */
#pragma once

#include <string.h>

#include "base/util.h"

/* Stable, and several times faster than qsort on large arrays. */
void sort_by_key(void *items, size_t count, size_t item_size);

/* In sorted `items`, how many have a key of at most `key`: the one that may cover `key` is the last of them.
 */
static inline size_t count_up_to(const void *items, size_t count, size_t item_size, uint64_t key)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		uint64_t found;

		memcpy(&found, (const uint8_t *)items + middle * item_size, sizeof found);
		if (found <= key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* In sorted `items`, the index of the first with a key of at least `key`, or `count`. */
static inline size_t count_below(const void *items, size_t count, size_t item_size, uint64_t key)
{
	return key ? count_up_to(items, count, item_size, key - 1) : 0;
}
