/*
 * One worker's samples by address. All else that tells samples apart (event, values, callers) rarely changes
 * from one to the next, so it is numbered as a context, and the table that every sample goes through has
 * small keys.
 */
#pragma once

#include "profile/count/stacks.h"
#include "profile/count/values.h"

/* A code address, as which it starts, and the number of a context. */
struct hit_address {
	uint64_t offset;
	uint32_t module;
	uint32_t detail; /* the context's number, and below it the mode */
};

enum { HIT_MODE_BITS = 3 };

static inline struct hit_address hit_address_of(struct code_address ip, uint32_t context)
{
	return (struct hit_address){ ip.offset, ip.module, context << HIT_MODE_BITS | ip.mode };
}

struct hit_count {
	struct hit_address key;
	struct tally tally;
	uint64_t weight;
};

struct unmapped_count {
	struct hit_address key;
	uint64_t period;
	uint64_t last_sample; /* an address that a chain repeats counts once */
};

struct hit_table {
	struct stacks stacks;
	struct time_table times; /* for hit_table_add_time(), the caller initialises it */
	struct arena arena;

	/* Private. */
	struct table counts, unmapped, contexts;
	struct table unmapped_contexts;
	struct hit_count queue[TABLE_BATCH];
	struct unmapped_count unmapped_queue[TABLE_BATCH];
	size_t queued, unmapped_queued;
	uint64_t chains_seen;
};

void hit_table_init(struct hit_table *table, unsigned max_depth, unsigned keep);
void hit_table_deinit(struct hit_table *table);

/*
 * The number of a context. Its stack comes from stacks_keep(), and its address is zero unless that is a
 * history, whose sums belong to one hit.
 */
uint32_t hit_table_context(struct hit_table *table, const struct hit_key *context);

void hit_table_flush(struct hit_table *table);

static inline void hit_table_add(struct hit_table *table, struct code_address ip, uint32_t context,
				 uint64_t period, uint64_t weight)
{
	table->queue[table->queued++] =
		(struct hit_count){ hit_address_of(ip, context), { 1, period }, weight };
	if (table->queued == TABLE_BATCH)
		hit_table_flush(table);
}

/* Notes when the sample came, as well as hit_table_add(). */
void hit_table_add_time(struct hit_table *table, const struct located_sample *located, uint32_t context,
			uint64_t period);

/* Adds up to TABLE_BATCH samples of one context, and returns the sum of their periods. */
uint64_t hit_table_add_alike(struct hit_table *table, const struct alike_sample *samples, size_t count,
			     uint32_t context);

/* Counts the unmapped callers in the stack that was last built. */
void hit_table_add_unmapped(struct hit_table *table, struct sample_context context, uint64_t period);

void hit_table_merge(struct hit_table *into, struct hit_table *from, struct value_sets *values);

/* Sets the profile's hits and unmapped, sorted by address, and their times, and hands it the arena. */
void hit_table_finish(struct hit_table *table, struct profile *profile);
