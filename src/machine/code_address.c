#include "machine/code_address.h"

#include "base/memory.h"

static struct code_address address_at(const void *items, size_t index, size_t item_size)
{
	struct code_address ip;

	memcpy(&ip, (const uint8_t *)items + index * item_size, sizeof ip);
	return ip;
}

/* Module by module, since offsets within one differ in few bits. */
struct ordered *order_by_address(const void *items, size_t count, size_t item_size)
{
	struct ordered *order = xreallocarray(NULL, count, sizeof *order);

	for (size_t i = 0; i < count; i++)
		order[i] = (struct ordered){ address_at(items, i, item_size).module, i };
	sort_ordered(order, count);
	for (size_t first = 0, end; first < count; first = end) {
		uint64_t module = order[first].key;

		for (end = first; end < count && order[end].key == module; end++)
			order[end].key = address_at(items, order[end].index, item_size).offset;
		sort_ordered(order + first, end - first);
	}
	return order;
}

void *table_release_by_address(struct table *table, size_t *count)
{
	struct ordered *order = order_by_address(table->entries, table->count, table->entry_size);
	void *sorted = items_in_order(table->entries, table->entry_size, order, table->count);

	free(order);
	free(table_release(table, count));
	return sorted;
}
