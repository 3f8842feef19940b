#include "base/table.h"

#include "base/memory.h"

static void place(struct table *table, struct table_slot slot)
{
	size_t mask = table->slot_count - 1, at = slot.hash & mask;

	while (table->slots[at].entry)
		at = (at + 1) & mask;
	table->slots[at] = slot;
}

static void grow(struct table *table, size_t wanted)
{
	struct table_slot *old = table->slots;
	size_t old_count = table->slot_count;

	if (wanted > UINT32_MAX / 4)
		memory_exhausted();
	for (table->slot_count = 32; table->slot_count / 2 < wanted;)
		table->slot_count *= 2;
	table->slots = xcalloc(table->slot_count, sizeof *table->slots);
	table->entries = xreallocarray(table->entries, table->slot_count / 2, table->entry_size);
	for (size_t i = 0; old && i < old_count; i++)
		if (old[i].entry)
			place(table, old[i]);
	free(old);
}

void table_reserve(struct table *table, size_t more)
{
	if (!table->slots || table->count + more > table->slot_count / 2)
		grow(table, table->count + more);
}

void *table_append(struct table *table, const void *key, uint32_t hash)
{
	assert(table->key_size && table->key_size <= table->entry_size);
	table_reserve(table, 1);
	uint8_t *entry = table_at(table, table->count++);
	memcpy(entry, key, table->key_size);
	memset(entry + table->key_size, 0, table->entry_size - table->key_size);
	place(table, (struct table_slot){ hash, (uint32_t)table->count });
	return entry;
}

void table_clear(struct table *table)
{
	if (table->count)
		memset(table->slots, 0, table->slot_count * sizeof *table->slots);
	table->count = 0;
}

void *table_release(struct table *table, size_t *count)
{
	void *entries = table->entries;

	*count = table->count;
	free(table->slots);
	*table = (struct table){ .key_size = table->key_size, .entry_size = table->entry_size };
	return entries;
}

void table_deinit(struct table *table)
{
	size_t count;

	free(table_release(table, &count));
}
