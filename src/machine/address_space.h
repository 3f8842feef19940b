/*
 * An address space through time. What a new mapping covers is not forgotten, so a sample can be looked up at
 * any later point, and on any thread, as long as no mapping is being added. It lies in an arena.
 */
#pragma once

#include "machine/history.h"

struct mapping {
	struct range addresses;
	uint64_t offset; /* of its first byte, as binary_address() wants it */
	uint32_t module;
	bool is_code;
	bool is_anonymous;
};

static inline struct range range_overlap(struct range a, struct range b)
{
	return (struct range){ MAX(a.start, b.start), MIN(a.end, b.end) };
}

/* The same mapping, narrowed or widened to `addresses`. */
static inline struct mapping mapping_part(const struct mapping *whole, struct range addresses)
{
	struct mapping part = *whole;

	part.offset += addresses.start - whole->addresses.start;
	part.addresses = addresses;
	return part;
}

struct address_space {
	/* Private. What is not mapped here is as it was in `parent` at `forked_at`. */
	const struct address_space *parent;
	uint64_t forked_at;
	uint32_t ancestors;
	struct history root;
	uint64_t latest; /* the stamp of the last mapping */
};

/* The answer to a look-up, and addresses and stamps for which it is the same. */
struct space_answer {
	const struct mapping *mapping; /* NULL if nothing is mapped */
	struct range addresses, stamps;
};

static inline bool space_has_own_mappings(const struct address_space *space)
{
	return space->root.count;
}

/* `mapping` is copied into `arena`. A `stamp` before that of the last mapping counts as that one. */
void space_add(struct address_space *space, const struct mapping *mapping, uint64_t stamp,
	       struct arena *arena);

/* `space` may be NULL. */
struct space_answer space_find(const struct address_space *space, uint64_t address, uint64_t stamp);

/* A space that starts as `parent` is at `stamp`. The parent stays where it is, and may go on changing. */
struct address_space space_fork(const struct address_space *parent, uint64_t stamp, struct arena *arena);

/* A space without a parent that gives the same answers as `space` from `horizon` on. */
struct address_space space_copy_since(const struct address_space *space, uint64_t horizon,
				      struct arena *arena);
