/*
 * Reads a recording in batches, and keeps the machine far enough ahead for every sample in a batch to be
 * looked up, from any number of threads. Samples need no order among themselves, only against the records
 * that change the machine; those alone are sorted, unless the caller asks for more.
 *
 * perf ends a round when it has emptied every processor's buffer once. Nothing that comes after the next
 * round is older than anything up to that end, so memory holds a few rounds, however long the recording is.
 * Where a recording marks no rounds and could not wait whole, long ones are assumed, and checked.
 */
#pragma once

#include "machine/machine.h"
#include "perfdata/recording.h"
#include "samples/parallelism.h"

/* A record with its place in time. */
struct stamped_record {
	uint64_t stamp;
	const uint8_t *data; /* for record_at() */
};

struct record_batches {
	struct recording *recording;
	struct machine *machine;
	size_t batch_size; /* in bytes; 0 makes a batch of every round, for live views */
	bool follows_switches; /* set it before the first batch; each then has its `parallelism` */
	struct parallelism parallelism;

	/* Private. */
	VEC(struct chunk) waiting, batch;
	size_t waiting_bytes, ready_count, ready_bytes, round_count, round_bytes;
	uint64_t latest, round_latest, ready_latest, given_latest;
	uint64_t latest_read; /* as `latest`, but always a true stamp */
	size_t spot_check_size;
	bool is_at_end, has_rounds, assumes_rounds, was_overtaken;
	VEC(struct stamped_record) changes; /* copies of the records that the machine has yet to see */
	VEC(struct stamped_record) ordered, given; /* those of the listed chunks, and of the batch */
	size_t listed_count; /* of `waiting` */
	bool is_ordered;
};

/* Starts the machine on the recording. */
void batches_init(struct record_batches *batches, struct recording *recording, struct machine *machine);
void batches_deinit(struct record_batches *batches);

/* The next batch of chunks, good until the next call. False at the end. */
bool batches_next(struct record_batches *batches, const struct chunk **chunks, size_t *count);

/*
 * Does the reading for the next batch now. It leaves the machine and the last batch alone, so it may run
 * while other threads work on that batch. It does nothing for a pipe, whose header may still change.
 */
void batches_read_ahead(struct record_batches *batches);

/* Warns if a record came after a later one had been handed out, because a round was assumed. */
void batches_warn(const struct record_batches *batches, struct warnings *warnings);

/* A live recorder marks no round in which it found nothing. This stands in for that mark. */
void batches_end_round(struct record_batches *batches);

/*
 * In place of batches_next(): the next of the kernel's records, samples and all, in time order, good until
 * the next call. There may be none in a batch. False at the end.
 */
bool batches_next_ordered(struct record_batches *batches, const struct stamped_record **records,
			  size_t *count);
