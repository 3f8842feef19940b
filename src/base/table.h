/*
 * A hash table of fixed-size entries, each of which starts with its key. Keys are compared as bytes, so they
 * have no padding, and their size is a multiple of four. Entries lie in one array in the order of insertion:
 * an entry's index is a lasting id, while its address changes as the table grows. Nothing is ever removed.
 */
#pragma once

#include <string.h>

#include "base/util.h"

struct table {
	void *entries;
	size_t count;
	size_t key_size, entry_size;
	struct table_slot {
		uint32_t hash;
		uint32_t entry; /* its index plus one; 0 in a free slot */
	} * slots;
	uint32_t last_number; /* see table_number() */
	size_t slot_count; /* a power of two, and twice the room in `entries` */
};

/* An empty table of `type`, whose first member `key` is the key. */
#define TABLE_OF(type, key) \
	((struct table){ .key_size = sizeof(((type *)0)->key), .entry_size = sizeof(type) })

/* An empty set: a table whose entries are nothing but their keys. */
#define TABLE_OF_KEYS(type) ((struct table){ .key_size = sizeof(type), .entry_size = sizeof(type) })

/* Declares `entry` as a pointer to each entry in turn. The body must not insert. */
#define table_for_each(type, entry, table) \
	for (__typeof__(type) *entry = (table)->entries; \
	     (entry) && (entry) < (__typeof__(type) *)(table)->entries + (table)->count; (entry)++)

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ (hash >> 32);
}

static inline uint64_t hash_bytes(const void *data, size_t size)
{
	const uint8_t *bytes = data;
	uint64_t hash = size, word = 0;

	for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
		memcpy(&word, bytes, sizeof word);
		hash = hash_mix(hash, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | *bytes++;
	return hash_mix(hash, word);
}

/* 0 for NULL. */
static inline uint64_t text_hash(const char *text)
{
	return text ? hash_bytes(text, strlen(text)) : 0;
}

static inline void *table_at(const struct table *table, size_t index)
{
	return (uint8_t *)table->entries + index * table->entry_size;
}

static inline size_t table_index(const struct table *table, const void *entry)
{
	return (size_t)((const uint8_t *)entry - (const uint8_t *)table->entries) / table->entry_size;
}

/* Private: table_probe() and table_append() are the two halves of table_insert(). */
static inline void *table_probe(const struct table *table, const void *key, size_t key_size, uint32_t hash)
{
	size_t mask = table->slot_count - 1;

	assert(!table->count || key_size == table->key_size);
	for (size_t at = hash & mask; table->slots && table->slots[at].entry; at = (at + 1) & mask) {
		if (table->slots[at].hash != hash)
			continue;
		void *entry = table_at(table, table->slots[at].entry - 1);
		if (memcmp(entry, key, key_size) == 0)
			return entry;
	}
	return NULL;
}
__attribute__((returns_nonnull)) void *table_append(struct table *table, const void *key, uint32_t hash);

static inline void *table_insert_sized(struct table *table, const void *key, size_t key_size, bool *is_new)
{
	uint32_t hash = (uint32_t)hash_bytes(key, key_size);
	void *entry = table_probe(table, key, key_size, hash);

	if (is_new)
		*is_new = !entry;
	return entry ? entry : table_append(table, key, hash);
}

/* The key's entry, or NULL. `key` is a typed pointer, so that hashing and comparing are unrolled. */
#define table_find(table, key) \
	table_probe(table, key, sizeof *(key), (uint32_t)hash_bytes(key, sizeof *(key)))

/* The key's entry, zeroed but for the key if it is new. `is_new` may be NULL. */
#define table_insert(table, key, is_new) table_insert_sized(table, key, sizeof *(key), is_new)

static inline bool table_add_sized(struct table *table, const void *key, size_t key_size)
{
	bool is_new;

	table_insert_sized(table, key, key_size, &is_new);
	return is_new;
}

/* Inserts into a set, and returns whether the key is new. */
#define table_add(table, key) table_add_sized(table, key, sizeof *(key))

static ALWAYS_INLINE uint32_t table_number_sized(struct table *table, const void *key, size_t key_size)
{
	if (table->last_number >= table->count ||
	    memcmp(table_at(table, table->last_number), key, key_size) != 0)
		table->last_number = table_index(table, table_insert_sized(table, key, key_size, NULL));
	return table->last_number;
}

/* The index of the key's entry, which is inserted if need be. Quick if the key is the last one again. */
#define table_number(table, key) table_number_sized(table, key, sizeof *(key))

enum { TABLE_BATCH = 64 };

/* Makes sure that so many more entries can be inserted before any of them moves. */
void table_reserve(struct table *table, size_t more);

/*
 * Inserts up to TABLE_BATCH keys that lie `stride` bytes apart, and stores their entries. In a table that is
 * larger than the cache an insertion is two misses in a row; here those of all the keys overlap.
 */
static ALWAYS_INLINE void table_insert_batch(struct table *table, const void *keys, size_t key_size,
					     size_t stride, size_t count, void **entries)
{
	uint32_t hashes[TABLE_BATCH];

	assert(count <= TABLE_BATCH && key_size == table->key_size);
	table_reserve(table, count);
	const struct table fixed = *table; /* nothing moves now, and a copy stays in registers */
	size_t mask = fixed.slot_count - 1;
	for (size_t i = 0; i < count; i++) {
		hashes[i] = (uint32_t)hash_bytes((const uint8_t *)keys + i * stride, key_size);
		__builtin_prefetch(&fixed.slots[hashes[i] & mask]);
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t entry = fixed.slots[hashes[i] & mask].entry;
		const uint8_t *likely = table_at(&fixed, entry - (entry != 0));

		__builtin_prefetch(likely);
		__builtin_prefetch(likely + fixed.entry_size - 1);
	}
	for (size_t i = 0; i < count; i++) {
		const void *key = (const uint8_t *)keys + i * stride;

		entries[i] = table_probe(&fixed, key, key_size, hashes[i]);
		if (!entries[i])
			entries[i] = table_append(table, key, hashes[i]);
	}
}

/* Empties the table and keeps its memory. */
void table_clear(struct table *table);

/* Hands over the array of entries, to be freed by the caller, and leaves the table empty. */
void *table_release(struct table *table, size_t *count);
void table_deinit(struct table *table);
