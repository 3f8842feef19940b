#include "samples/file/batches.h"

#include "samples/file/spot_check.h"

enum {
	BATCH_SIZE = 12 << 20,
	FIRST_BATCH_SIZE = 2 << 20, /* no thread has anything to count until that is read */
	RESIDENT_LIMIT = 64 << 20, /* of a mapped file, while it waits */
	ASSUMED_ROUND_MIB = 96,
	FIRST_SPOT_CHECK = 8192, /* samples; later batches get fewer, down to: */
	LEAST_SPOT_CHECK = 512,
};

void batches_init(struct record_batches *batches, struct recording *recording, struct machine *machine)
{
	*batches = (struct record_batches){ .recording = recording,
					    .machine = machine,
					    .batch_size = BATCH_SIZE,
					    .spot_check_size = FIRST_SPOT_CHECK };
	parallelism_init(&batches->parallelism, &recording->header);
	machine_start(machine, &recording->header, recording->path);
}

static void release_batch(struct record_batches *batches)
{
	/* Neighbours in a mapped file go in one call, since each one interrupts the other threads. */
	struct chunk joined = { 0 };

	vec_for_each (chunk, &batches->batch) {
		if (chunk->block) {
			chunk_release(chunk);
		} else if (joined.records.data &&
			   joined.records.data + joined.records.size == chunk->records.data) {
			joined.records.size += chunk->records.size;
		} else {
			chunk_release(&joined);
			joined = *chunk;
		}
	}
	chunk_release(&joined);
	batches->batch.count = 0;
}

void batches_deinit(struct record_batches *batches)
{
	release_batch(batches);
	vec_for_each (chunk, &batches->waiting)
		chunk_release(chunk);
	vec_for_each (change, &batches->changes)
		free((void *)change->data);
	vec_deinit(&batches->waiting);
	vec_deinit(&batches->batch);
	vec_deinit(&batches->changes);
	vec_deinit(&batches->ordered);
	vec_deinit(&batches->given);
	parallelism_deinit(&batches->parallelism);
}

static void keep_change(void *context, struct record record, uint64_t stamp)
{
	struct record_batches *batches = context;

	if (machine_follows(record.type))
		vec_push(&batches->changes,
			 (struct stamped_record){ stamp,
						  memcpy(xmalloc(record.size), record.data, record.size) });
}

/* The chunks up to the round before this one become ready: every record as old as they are has been read. */
void batches_end_round(struct record_batches *batches)
{
	batches->ready_count = batches->round_count;
	batches->ready_bytes = batches->round_bytes;
	batches->ready_latest = batches->round_latest;
	batches->round_count = batches->waiting.count;
	batches->round_bytes = batches->waiting_bytes;
	batches->round_latest = batches->latest;
}

/* A mapped file can wait whole for nothing, unless its records have to be listed. */
static bool assume_round(struct record_batches *batches, const struct chunk *last)
{
	bool is_due = !batches->has_rounds &&
		      (last->block || batches->is_ordered || batches->follows_switches) &&
		      batches->waiting_bytes - batches->round_bytes > (size_t)ASSUMED_ROUND_MIB << 20;

	batches->assumes_rounds |= is_due;
	return is_due;
}

void batches_warn(const struct record_batches *batches, struct warnings *warnings)
{
	if (batches->assumes_rounds && batches->was_overtaken)
		warnings_add(warnings,
			     "%s marks no rounds, and some of its records are over %d MiB out of time order, "
			     "so samples may be out of order or lack their code. Record with `perf record` "
			     "without --threads.",
			     batches->recording->name, ASSUMED_ROUND_MIB);
}

/* Honest recordings unpack to thousands of times their size, so what waits has a limit of its own. */
static void refuse_past_memory(struct record_batches *batches)
{
	if (batches->waiting_bytes > memory_of_machine() / 4 * 3 && !batches->recording->failure)
		batches->recording->failure = error_create(
			"the records that wait to be put in order would fill three quarters of this "
			"machine's memory. Record with smaller buffers (-m), or without -z");
}

static void read_batch(struct record_batches *batches)
{
	bool is_first = !batches->batch.items;
	size_t size = is_first ? MIN(batches->batch_size, FIRST_BATCH_SIZE) : batches->batch_size;
	struct chunk chunk;

	while (!batches->is_at_end && batches->ready_bytes <= size) {
		/* Whoever watches a running recorder gets each round without waiting for a whole batch. */
		if (batches->ready_count && stream_has_paused(batches->recording->streams.items))
			break;
		if (!recording_read(batches->recording, &chunk, keep_change, batches)) {
			if (recording_awaits_input(batches->recording))
				break;
			batches->is_at_end = true;
			batches->latest = UINT64_MAX;
			batches_end_round(batches);
			batches_end_round(batches);
			break;
		}
		if (batches->follows_switches)
			parallelism_read(&batches->parallelism, &chunk);
		chunk.floor = batches->ready_latest;
		vec_push(&batches->waiting, chunk);
		batches->waiting_bytes += chunk.records.size;
		batches->latest = MAX(batches->latest, chunk.latest);
		if (chunk.latest < LATEST_STAMP)
			batches->latest_read = MAX(batches->latest_read, chunk.latest);
		if (!chunk.block && batches->waiting_bytes > RESIDENT_LIMIT)
			mapped_file_evict(chunk.records);
		if (chunk.block && batches->waiting_bytes > RESIDENT_LIMIT)
			refuse_past_memory(batches);
		batches->has_rounds |= chunk.ends_round;
		if (chunk.ends_round || assume_round(batches, &chunk))
			batches_end_round(batches);
	}
}

static void note_stamps(const struct record_batches *batches, size_t due)
{
	struct recording_origin *origin = batches->machine->modules.origin;

	origin_note_stamp(origin, batches->latest_read);
	for (size_t i = 0; i < due; i++)
		origin_note_stamp(origin, batches->changes.items[i].stamp);
}

static void apply_changes(struct record_batches *batches)
{
	struct stamped_record *changes = batches->changes.items;

	vec_sort_by_key(&batches->changes);
	size_t due = vec_count_up_to(&batches->changes, batches->ready_latest);
	if (batches->recording->header.is_timed)
		note_stamps(batches, due);
	for (size_t i = 0; i < due; i++)
		machine_foresee(batches->machine,
				record_at(changes[i].data, batches->recording->header.swap));
	batches->was_overtaken |= due && changes->stamp < batches->given_latest;
	for (size_t i = 0; i < due; i++) {
		machine_apply(batches->machine, record_at(changes[i].data, batches->recording->header.swap),
			      changes[i].stamp);
		free((void *)changes[i].data);
	}
	vec_drop_first(&batches->changes, due);
	if (batches->follows_switches && batches->waiting.count)
		parallelism_advance(&batches->parallelism,
				    (struct range){ batches->waiting.items->floor, batches->ready_latest });
}

/* Moves ready chunks to the batch: all of them, or as many as make about `limit` bytes. */
static void take_ready(struct record_batches *batches, size_t limit)
{
	size_t count = 0, bytes = 0;

	for (; count < batches->ready_count && bytes <= limit; count++) {
		vec_push(&batches->batch, batches->waiting.items[count]);
		bytes += batches->waiting.items[count].records.size;
	}
	if (count && !batches->is_at_end)
		batches->given_latest = batches->ready_latest;
	vec_drop_first(&batches->waiting, count);
	batches->ready_count -= count;
	batches->round_count -= count;
	batches->waiting_bytes -= bytes;
	batches->ready_bytes -= bytes;
	batches->round_bytes -= bytes;
	spot_check(batches->machine, batches->batch.items, count, batches->spot_check_size);
	if (count)
		batches->spot_check_size = MAX(batches->spot_check_size / 2, LEAST_SPOT_CHECK);
}

bool batches_next(struct record_batches *batches, const struct chunk **chunks, size_t *count)
{
	release_batch(batches);
	read_batch(batches);
	apply_changes(batches);
	take_ready(batches, 2 * (size_t)BATCH_SIZE);
	*chunks = batches->batch.items;
	*count = batches->batch.count;
	return *count;
}

static void list_records(struct record_batches *batches, const struct chunk *chunk)
{
	const struct header *header = &batches->recording->header;

	chunk_for_each (record, chunk, header->swap)
		if (record.type < RECORD_FIRST_OF_TOOL)
			vec_push(&batches->ordered,
				 (struct stamped_record){ record_stamp(header, chunk, record), record.data });
}

/* Chunks that are not ready yet may hold records as old as those in the ready ones. */
static void order_waiting(struct record_batches *batches)
{
	if (batches->listed_count == batches->waiting.count)
		return;
	for (; batches->listed_count < batches->waiting.count; batches->listed_count++)
		list_records(batches, &batches->waiting.items[batches->listed_count]);
	vec_sort_by_key(&batches->ordered);
}

void batches_read_ahead(struct record_batches *batches)
{
	if (batches->recording->is_pipe)
		return;
	read_batch(batches);
	if (batches->is_ordered)
		order_waiting(batches);
}

bool batches_next_ordered(struct record_batches *batches, const struct stamped_record **records,
			  size_t *count)
{
	batches->is_ordered = true;
	release_batch(batches);
	read_batch(batches);
	apply_changes(batches);
	order_waiting(batches);
	batches->was_overtaken |=
		batches->ordered.count && batches->ordered.items->stamp < batches->given_latest;
	take_ready(batches, SIZE_MAX);
	batches->listed_count = batches->waiting.count;

	__auto_type all = batches->ordered;
	*records = all.items;
	*count = vec_count_up_to(&all, batches->ready_latest);
	batches->ordered = batches->given;
	batches->given = all;
	batches->ordered.count = 0;
	for (size_t i = *count; i < all.count; i++)
		vec_push(&batches->ordered, all.items[i]);
	return batches->batch.count;
}
