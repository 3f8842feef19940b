/*
 * Counts by thread and slice of time. The slices start short, and are joined as the recording turns out to be
 * longer or more varied, so memory does not follow the number of samples. Their final length depends on the
 * samples alone, not on their order or on how they were dealt out to workers.
 */
#pragma once

#include "samples/consumer.h"

enum { MOST_SLICES = 2000 };

/* The slice of what has no time, or none that can be compared with the others'. */
#define SLICE_UNTIMED UINT64_MAX

/* What one thread had of one subject, in a slice or throughout several. */
struct moment {
	struct moment_key {
		uint64_t slice; /* its start, divided by the quantum */
		uint32_t subject; /* the owner of the table numbers these */
		uint32_t tid;
		uint64_t span; /* 0, or for the middle of a long stretch, the slices that it fills */
	} key;
	uint64_t samples, period, weight; /* a stretch is a sample where it starts */
};

struct time_table {
	struct table moments;
	uint64_t quantum; /* a slice's nanoseconds: 1 or 2 times a power of ten, so that slices nest */
	uint64_t first, last; /* of all times; `first` is the larger while there are none */
	uint64_t most_slices; /* MOST_SLICES, unless its owner changes that while it is empty */
	bool ignores_times;
};

void time_table_init(struct time_table *table, bool ignores_times);
void time_table_deinit(struct time_table *table);

void time_table_add(struct time_table *table, uint32_t subject, uint32_t tid,
		    const struct located_sample *located, uint64_t period);

/* `subjects` has the new number of each subject of `from`. */
void time_table_merge(struct time_table *into, const struct time_table *from, const uint32_t *subjects);

/* Joins slices if there are too many moments. Adding does so by itself, and merging does not. */
void time_table_limit(struct time_table *table);

/* Makes the slices at least this long. */
void time_table_coarsen(struct time_table *table, uint64_t quantum);

static inline uint64_t time_table_slices(const struct time_table *table)
{
	return table->first > table->last ? 0
					  : table->last / table->quantum - table->first / table->quantum + 1;
}

/* What the threads did, without where. The subjects are numbered in `activities`. */
struct thread_times {
	struct time_table times;
	struct table activities;
};

struct thread_activity {
	uint64_t wait;
	uint32_t event;
	uint16_t state;
	uint16_t is_filtered; /* it only counts in the totals, and its thread is not kept */
};

void thread_times_init(struct thread_times *threads, bool ignores_times);
void thread_times_deinit(struct thread_times *threads);
void thread_times_add(struct thread_times *threads, const struct located_sample *located, bool is_filtered);
void thread_times_merge(struct thread_times *into, const struct thread_times *from);
