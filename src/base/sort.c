#include "base/sort.h"

#include "base/memory.h"

/* Wider digits take fewer passes, and pay once there are enough items to fill their buckets. */
enum { FEW = 32, MANY = 4096, NARROW_DIGIT = 8, WIDE_DIGIT = 11 };

static void insertion_sort(struct ordered *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct ordered moved = items[i];
		size_t at = i;

		for (; at && items[at - 1].key > moved.key; at--)
			items[at] = items[at - 1];
		items[at] = moved;
	}
}

static void distribute(const struct ordered *from, struct ordered *to, size_t count, unsigned shift,
		       unsigned bits)
{
	size_t starts[BIT(WIDE_DIGIT)];
	uint64_t mask = BIT(bits) - 1;

	memset(starts, 0, BIT(bits) * sizeof *starts);
	for (size_t i = 0; i < count; i++)
		starts[from[i].key >> shift & mask]++;
	for (size_t digit = 0, start = 0; digit <= mask; digit++) {
		size_t size = starts[digit];

		starts[digit] = start;
		start += size;
	}
	for (size_t i = 0; i < count; i++)
		to[starts[from[i].key >> shift & mask]++] = from[i];
}

/* Sorts on the `varying` bits alone. */
static void radix_sort(struct ordered *items, size_t count, uint64_t varying)
{
	struct ordered *spare = xreallocarray(NULL, count, sizeof *spare), *from = items, *to = spare;
	unsigned bits = count < MANY ? NARROW_DIGIT : WIDE_DIGIT;

	while (varying) {
		unsigned shift = __builtin_ctzll(varying);
		struct ordered *emptied = from;

		distribute(from, to, count, shift, bits);
		varying &= ~((BIT(bits) - 1) << shift);
		from = to;
		to = emptied;
	}
	if (from != items)
		memcpy(items, from, count * sizeof *items);
	free(spare);
}

static bool is_in_order(const void *items, size_t count, size_t item_size)
{
	for (size_t i = 1; i < count; i++)
		if (item_key(items, i - 1, item_size) > item_key(items, i, item_size))
			return false;
	return true;
}

void sort_ordered(struct ordered *items, size_t count)
{
	uint64_t varying = 0;

	if (count <= FEW) {
		insertion_sort(items, count);
	} else if (!is_in_order(items, count, sizeof *items)) {
		for (size_t i = 0; i < count; i++)
			varying |= items[i].key ^ items->key;
		radix_sort(items, count, varying);
	}
}

void *items_in_order(const void *items, size_t item_size, const struct ordered *order, size_t count)
{
	uint8_t *sorted = xreallocarray(NULL, count, item_size);

	for (size_t i = 0; i < count; i++)
		memcpy(sorted + i * item_size, (const uint8_t *)items + order[i].index * item_size,
		       item_size);
	return sorted;
}

void sort_by_key(void *items, size_t count, size_t item_size)
{
	assert(item_size >= sizeof(uint64_t));
	if (is_in_order(items, count, item_size))
		return;
	if (item_size == sizeof(struct ordered)) {
		sort_ordered(items, count);
		return;
	}
	struct ordered *order = xreallocarray(NULL, count, sizeof *order);
	for (size_t i = 0; i < count; i++)
		order[i] = (struct ordered){ item_key(items, i, item_size), i };
	sort_ordered(order, count);
	void *sorted = items_in_order(items, item_size, order, count);
	memcpy(items, sorted, count * item_size);
	free(sorted);
	free(order);
}

/* The first eight bytes, or all up to the NUL, as a number that compares as they do. */
static uint64_t key_of_text(const char *text)
{
	uint64_t key = 0;

	for (unsigned i = 0; i < sizeof key && text[i]; i++)
		key |= (uint64_t)(uint8_t)text[i] << 8 * (sizeof key - 1 - i);
	return key;
}

static int by_text(const void *left, const void *right, void *context)
{
	const struct ordered *a = left, *b = right;
	const char *const *texts = context;

	return strcmp(texts[a->index], texts[b->index]) ?: COMPARE(a->index, b->index);
}

/* The texts agree in their first `depth` bytes. */
static void sort_from(struct ordered *order, size_t count, const char *const *texts, size_t depth)
{
	enum { DEEPEST = 64 };

	if (depth == DEEPEST) {
		qsort_r(order, count, sizeof *order, by_text, (void *)texts);
		return;
	}
	for (size_t i = 0; i < count; i++)
		order[i].key = key_of_text(texts[order[i].index] + depth);
	sort_ordered(order, count);
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && order[end].key == order[first].key;)
			end++;
		if (end - first > 1 && (uint8_t)order[first].key)
			sort_from(order + first, end - first, texts, depth + sizeof order->key);
	}
}

void sort_by_text(struct ordered *order, size_t count, const char *const *texts)
{
	sort_from(order, count, texts, 0);
}
