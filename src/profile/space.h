/*
 * An address space through time. A new mapping covers older ones and never removes them, so a sample can be
 * looked up at any later point, and on any thread, as long as no mapping is being added. It lies in an arena.
 */
#pragma once

#include "base/arena.h"

struct mapping {
	struct range addresses;
	uint64_t offset; /* of its first byte, as binary_address() wants it */
	uint32_t module;
	bool is_code;
	bool is_anonymous;
};

struct space {
	/* What is not mapped here is as it was in `parent` when this was forked. */
	const struct space *parent;
	uint64_t forked_at;

	struct segment *root;
};

/* The answer to a look-up, and the addresses and stamps for which it is the same. */
struct space_answer {
	const struct mapping *mapping; /* NULL if nothing is mapped */
	struct range addresses, stamps;
};

/* `mapping` is copied into `arena`. */
void space_add(struct space *space, const struct mapping *mapping, uint64_t stamp, struct arena *arena);

/* `space` may be NULL. */
struct space_answer space_find(const struct space *space, uint64_t address, uint64_t stamp);

/* A space without a parent that gives the same answers as `space` from `horizon` on. */
struct space space_copy_since(const struct space *space, uint64_t horizon, struct arena *arena);
