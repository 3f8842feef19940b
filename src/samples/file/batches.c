#include "samples/file/batches.h"

#include "base/sort.h"
#include "samples/file/spot_check.h"

enum {
	BATCH_SIZE = 12 << 20,
	FIRST_BATCH_SIZE = 2 << 20, /* no thread has anything to count until that is read */
	RESIDENT_LIMIT = 64 << 20, /* of a mapped file, while it waits */
	ASSUMED_ROUND_MIB = 96,
	FIRST_SPOT_CHECK = 8192, /* samples; later batches get fewer, down to: */
	LEAST_SPOT_CHECK = 512,
};

void timeline_init(struct timeline *timeline, struct recording *recording, struct machine *machine)
{
	*timeline = (struct timeline){ .recording = recording,
				       .machine = machine,
				       .batch_size = BATCH_SIZE,
				       .spot_check_size = FIRST_SPOT_CHECK };
	machine_start(machine, &recording->header, recording->path);
}

static void release_batch(struct timeline *timeline)
{
	/* Neighbours in a mapped file go in one call, since each one interrupts the other threads. */
	struct chunk joined = { 0 };

	vec_for_each (chunk, &timeline->batch) {
		if (!chunk->block && joined.records.data &&
		    joined.records.data + joined.records.size == chunk->records.data) {
			joined.records.size += chunk->records.size;
		} else if (chunk->block) {
			chunk_release(chunk);
		} else {
			chunk_release(&joined);
			joined = *chunk;
		}
	}
	chunk_release(&joined);
	timeline->batch.count = 0;
}

void timeline_deinit(struct timeline *timeline)
{
	release_batch(timeline);
	vec_for_each (chunk, &timeline->waiting)
		chunk_release(chunk);
	vec_for_each (change, &timeline->changes)
		free((void *)change->data);
	vec_deinit(&timeline->waiting);
	vec_deinit(&timeline->batch);
	vec_deinit(&timeline->changes);
	vec_deinit(&timeline->ordered);
	vec_deinit(&timeline->given);
}

static void keep_change(void *context, struct record record, uint64_t stamp)
{
	struct timeline *timeline = context;

	if (machine_follows(record.type))
		vec_push(&timeline->changes,
			 (struct stamped_record){ stamp,
						  memcpy(xmalloc(record.size), record.data, record.size) });
}

/*
 * The chunks up to the round before this one are ripe: every record that is as old as they are has been read.
 */
static void end_round(struct timeline *timeline)
{
	timeline->ripe_count = timeline->round_count;
	timeline->ripe_bytes = timeline->round_bytes;
	timeline->ripe_latest = timeline->round_latest;
	timeline->round_count = timeline->waiting.count;
	timeline->round_bytes = timeline->waiting_bytes;
	timeline->round_latest = timeline->latest;
}

/* A mapped file can wait whole for nothing, unless its records have to be listed. */
static bool assume_round(struct timeline *timeline, const struct chunk *last)
{
	bool is_due = !timeline->has_rounds && (last->block || timeline->is_ordered) &&
		      timeline->waiting_bytes - timeline->round_bytes > (size_t)ASSUMED_ROUND_MIB << 20;

	timeline->assumes_rounds |= is_due;
	return is_due;
}

void timeline_warn(const struct timeline *timeline, struct warnings *warnings)
{
	if (timeline->assumes_rounds && timeline->was_overtaken)
		warnings_add(warnings,
			     "%s marks no rounds, and some of its records are over %d MiB out of time order, "
			     "so samples may be out of order or lack their code. Record with `perf record` "
			     "without --threads.",
			     timeline->recording->name, ASSUMED_ROUND_MIB);
}

/* Honest recordings unpack to thousands of times their size, so what waits has a limit of its own. */
static void refuse_past_memory(struct timeline *timeline)
{
	if (timeline->waiting_bytes > memory_of_machine() / 4 * 3 && !timeline->recording->failure)
		timeline->recording->failure = error_create(
			"the records that wait to be put in order would fill three quarters of this "
			"machine's memory. Record with smaller buffers (-m), or without -z");
}

static void read_batch(struct timeline *timeline)
{
	bool is_first = !timeline->batch.items;
	size_t size = is_first ? MIN(timeline->batch_size, FIRST_BATCH_SIZE) : timeline->batch_size;
	struct chunk chunk;

	while (!timeline->is_at_end && timeline->ripe_bytes <= size) {
		if (!recording_read(timeline->recording, &chunk, keep_change, timeline)) {
			if (recording_awaits_input(timeline->recording))
				break;
			timeline->is_at_end = true;
			timeline->latest = UINT64_MAX;
			end_round(timeline);
			end_round(timeline);
			break;
		}
		vec_push(&timeline->waiting, chunk);
		timeline->waiting_bytes += chunk.records.size;
		timeline->latest = MAX(timeline->latest, chunk.latest);
		if (chunk.latest < LATEST_STAMP)
			timeline->latest_read = MAX(timeline->latest_read, chunk.latest);
		if (!chunk.block && timeline->waiting_bytes > RESIDENT_LIMIT)
			mapped_file_evict(chunk.records);
		if (chunk.block && timeline->waiting_bytes > RESIDENT_LIMIT)
			refuse_past_memory(timeline);
		timeline->has_rounds |= chunk.ends_round;
		if (chunk.ends_round || assume_round(timeline, &chunk))
			end_round(timeline);
	}
}

void timeline_note_silence(struct timeline *timeline)
{
	end_round(timeline);
}

static void note_stamps(const struct timeline *timeline, size_t due)
{
	struct recording_origin *origin = timeline->machine->modules.origin;

	origin_note_stamp(origin, timeline->latest_read);
	for (size_t i = 0; i < due; i++)
		origin_note_stamp(origin, timeline->changes.items[i].stamp);
}

static void apply_changes(struct timeline *timeline)
{
	struct stamped_record *changes = timeline->changes.items;

	sort_by_key(changes, timeline->changes.count, sizeof *changes);
	size_t due = count_up_to(changes, timeline->changes.count, sizeof *changes, timeline->ripe_latest);
	if (timeline->recording->header.is_timed)
		note_stamps(timeline, due);
	for (size_t i = 0; i < due; i++)
		machine_foresee(timeline->machine,
				record_at(changes[i].data, timeline->recording->header.swap));
	timeline->was_overtaken |= due && changes->stamp < timeline->given_latest;
	for (size_t i = 0; i < due; i++) {
		machine_apply(timeline->machine, record_at(changes[i].data, timeline->recording->header.swap),
			      changes[i].stamp);
		free((void *)changes[i].data);
	}
	vec_drop_first(&timeline->changes, due);
}

/* Moves ripe chunks to the batch: all of them, or as many as make about `limit` bytes. */
static void take_ripe(struct timeline *timeline, size_t limit)
{
	size_t count = 0, bytes = 0;

	for (; count < timeline->ripe_count && bytes <= limit; count++) {
		vec_push(&timeline->batch, timeline->waiting.items[count]);
		bytes += timeline->waiting.items[count].records.size;
	}
	if (count && !timeline->is_at_end)
		timeline->given_latest = timeline->ripe_latest;
	vec_drop_first(&timeline->waiting, count);
	timeline->ripe_count -= count;
	timeline->round_count -= count;
	timeline->waiting_bytes -= bytes;
	timeline->ripe_bytes -= bytes;
	timeline->round_bytes -= bytes;
	spot_check(timeline->machine, timeline->batch.items, count, timeline->spot_check_size);
	if (count)
		timeline->spot_check_size = MAX(timeline->spot_check_size / 2, LEAST_SPOT_CHECK);
}

bool timeline_next(struct timeline *timeline, const struct chunk **chunks, size_t *count)
{
	release_batch(timeline);
	read_batch(timeline);
	apply_changes(timeline);
	take_ripe(timeline, 2 * (size_t)BATCH_SIZE);
	*chunks = timeline->batch.items;
	*count = timeline->batch.count;
	return *count;
}

static void list_records(struct timeline *timeline, const struct chunk *chunk)
{
	const struct header *header = &timeline->recording->header;

	chunk_for_each (record, chunk, header->swap)
		if (record.type < RECORD_FIRST_OF_TOOL)
			vec_push(&timeline->ordered,
				 (struct stamped_record){ record_stamp(header, chunk, record), record.data });
}

/* Chunks that are not ripe yet may hold records as old as those in the ripe ones. */
static void order_waiting(struct timeline *timeline)
{
	if (timeline->listed_count == timeline->waiting.count)
		return;
	for (; timeline->listed_count < timeline->waiting.count; timeline->listed_count++)
		list_records(timeline, &timeline->waiting.items[timeline->listed_count]);
	sort_by_key(timeline->ordered.items, timeline->ordered.count, sizeof *timeline->ordered.items);
}

void timeline_read_ahead(struct timeline *timeline)
{
	if (timeline->recording->is_pipe)
		return;
	read_batch(timeline);
	if (timeline->is_ordered)
		order_waiting(timeline);
}

bool timeline_next_ordered(struct timeline *timeline, const struct stamped_record **records, size_t *count)
{
	timeline->is_ordered = true;
	release_batch(timeline);
	read_batch(timeline);
	apply_changes(timeline);
	order_waiting(timeline);
	timeline->was_overtaken |=
		timeline->ordered.count && timeline->ordered.items->stamp < timeline->given_latest;
	take_ripe(timeline, SIZE_MAX);
	timeline->listed_count = timeline->waiting.count;

	struct stamped_records all = timeline->ordered;
	*records = all.items;
	*count = count_up_to(all.items, all.count, sizeof *all.items, timeline->ripe_latest);
	timeline->ordered = timeline->given;
	timeline->given = all;
	timeline->ordered.count = 0;
	for (size_t i = *count; i < all.count; i++)
		vec_push(&timeline->ordered, all.items[i]);
	return timeline->batch.count;
}
