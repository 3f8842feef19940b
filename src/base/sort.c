#include "base/sort.h"

#include "base/memory.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, FEW = 32 };

struct keyed {
	uint64_t key;
	size_t index;
};

static void insertion_sort(struct keyed *keys, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct keyed moved = keys[i];
		size_t at = i;

		for (; at && keys[at - 1].key > moved.key; at--)
			keys[at] = keys[at - 1];
		keys[at] = moved;
	}
}

/* Sorts on the `varying` bits alone. Returns `keys` or `spare`, whichever holds the result. */
static struct keyed *radix_sort(struct keyed *keys, struct keyed *spare, size_t count, uint64_t varying)
{
	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		if ((varying >> shift) % DIGITS == 0)
			continue;
		size_t starts[DIGITS + 1] = { 0 };
		for (size_t i = 0; i < count; i++)
			starts[(keys[i].key >> shift) % DIGITS + 1]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < count; i++)
			spare[starts[(keys[i].key >> shift) % DIGITS]++] = keys[i];
		struct keyed *sorted = spare;
		spare = keys;
		keys = sorted;
	}
	return keys;
}

void sort_by_key(void *items, size_t count, size_t item_size)
{
	if (count < 2)
		return;
	struct keyed *keys = xcalloc(count, 2 * sizeof *keys), *sorted = keys;
	uint64_t varying = 0;
	bool in_order = true;

	for (size_t i = 0; i < count; i++) {
		memcpy(&keys[i].key, (uint8_t *)items + i * item_size, sizeof keys[i].key);
		keys[i].index = i;
		varying |= keys[i].key ^ keys[0].key;
		in_order &= !i || keys[i - 1].key <= keys[i].key;
	}
	if (!in_order) {
		if (count <= FEW)
			insertion_sort(keys, count);
		else
			sorted = radix_sort(keys, keys + count, count, varying);
		uint8_t *old = memcpy(xreallocarray(NULL, count, item_size), items, count * item_size);
		for (size_t i = 0; i < count; i++)
			memcpy((uint8_t *)items + i * item_size, old + sorted[i].index * item_size,
			       item_size);
		free(old);
	}
	free(keys);
}
