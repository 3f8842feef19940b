/*
 * A private copy of a stopped thread's memory, made block by block as it is used. Writes stay in the copy.
 *
 * Only pages that the process already has are read, since reading another would take its fault for it: that
 * would change the profile, and could wait for ever on a thread that serves the fault and is itself stopped.
 * Anonymous memory that was never touched is known to hold zeros.
 */
#pragma once

#include <sys/types.h>

#include "base/table.h"
#include "base/vec.h"
#include "perfdata/records/burst.h"

enum {
	SHADOW_BLOCK_SIZE = 4096, /* a page; the cost is in the system call, so less is no cheaper */
	SHADOW_BLOCKS = 256, /* each costs a system call or two, so this bounds the time of a burst */
	SHADOW_RECENT = 256,
};

struct shadow_block {
	uint8_t bytes[SHADOW_BLOCK_SIZE];
	bool has_code;
};

struct shadow {
	enum burst_ending refusal; /* why the last access failed */
	bool is_forbidden; /* the kernel lets hotlens read none of it */
	bool has_changed; /* set by a write of other bytes than were there */
	uint64_t code_version; /* rises whenever fetched code may have become other code */

	/* Private. */
	pid_t tid;
	int pagemap;
	bool has_read_maps;
	struct numbered_block {
		uint64_t number; /* its address over its size */
		struct shadow_block *block;
	} recent[SHADOW_RECENT];
	struct table blocks, presence;
	struct shadow_block *room;
	VEC(struct range) anonymous, unknown;
	struct buffer text;
};

void shadow_init(struct shadow *shadow);
void shadow_deinit(struct shadow *shadow);

/* Between these two, it is the memory of this thread. */
void shadow_begin(struct shadow *shadow, pid_t tid);
void shadow_end(struct shadow *shadow);

static inline size_t shadow_page_count(const struct shadow *shadow)
{
	return shadow->blocks.count;
}

/* Private: the general cases of the two below. */
bool shadow_read_slowly(struct shadow *shadow, uint64_t address, void *bytes, size_t size);
bool shadow_write_slowly(struct shadow *shadow, uint64_t address, const void *bytes, size_t size);

/* Private: the block that has all of these bytes, if it was used lately. */
static inline struct shadow_block *shadow_recent(const struct shadow *shadow, uint64_t address, size_t size)
{
	const struct numbered_block *recent = &shadow->recent[address / SHADOW_BLOCK_SIZE % SHADOW_RECENT];

	return recent->number == (address + size - 1) / SHADOW_BLOCK_SIZE ? recent->block : NULL;
}

/* Private: as memcpy(), without a call for the usual sizes. */
static ALWAYS_INLINE void shadow_copy(void *to, const void *from, size_t size)
{
	if (size == sizeof(uint64_t))
		memcpy(to, from, sizeof(uint64_t));
	else if (size == sizeof(uint32_t))
		memcpy(to, from, sizeof(uint32_t));
	else
		memcpy(to, from, size);
}

/* `size` is from 1 to that of a block. */
static ALWAYS_INLINE bool shadow_read(struct shadow *shadow, uint64_t address, void *bytes, size_t size)
{
	const struct shadow_block *block = shadow_recent(shadow, address, size);

	if (!block)
		return shadow_read_slowly(shadow, address, bytes, size);
	shadow_copy(bytes, block->bytes + address % SHADOW_BLOCK_SIZE, size);
	return true;
}

static ALWAYS_INLINE bool shadow_write(struct shadow *shadow, uint64_t address, const void *bytes,
				       size_t size)
{
	struct shadow_block *block = shadow_recent(shadow, address, size);

	if (!block || block->has_code || !shadow->has_changed)
		return shadow_write_slowly(shadow, address, bytes, size);
	shadow_copy(block->bytes + address % SHADOW_BLOCK_SIZE, bytes, size);
	return true;
}

/* Reads code, as much of `size` as there is. Returns how much that was. */
size_t shadow_fetch(struct shadow *shadow, uint64_t address, uint8_t *bytes, size_t size);

/* Stands in for a write that is too large to make. Any use of these bytes then fails. */
bool shadow_forget(struct shadow *shadow, struct range range);
