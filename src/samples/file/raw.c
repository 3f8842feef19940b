#include "samples/file/raw.h"

#include "samples/file/reading.h"

struct raw_batch {
	struct file_source *file;
	struct consumers consumers;
};

static void drop_waiting(struct raw_reading *reading, size_t count)
{
	array_for_each (waiting, reading->waiting.items, count)
		if (waiting->is_copy)
			free((void *)waiting->raw.record.data);
	vec_drop_first(&reading->waiting, count);
}

void raw_reading_deinit(struct raw_reading *reading)
{
	drop_waiting(reading, reading->waiting.count);
	vec_deinit(&reading->waiting);
	if (reading->has_begun)
		rewriter_deinit(&reading->rewriter);
}

/* Each record, and each event of a sample, is a piece of its own: what is made of it follows the watcher's.
 */
static void begin_piece(const struct raw_batch *batch)
{
	const struct sample_consumer *first = batch->consumers.items;

	if (first->in_order)
		first->in_order->begin_piece(first->context, 0, 0);
}

static void end_piece(const struct raw_batch *batch)
{
	const struct sample_consumer *first = batch->consumers.items;

	batch->file->is_abandoned |= first->in_order && !first->in_order->end_piece(first->context, 0);
}

static void take_each_reading(void *context, unsigned worker, struct located_sample *located)
{
	const struct raw_batch *batch = context;

	vec_for_each (reading, &located->readings) {
		struct located_sample single = *located;

		single.readings.items = reading;
		single.readings.count = 1;
		begin_piece(batch);
		for_each_consumer (consumer, batch->consumers)
			consumer->take(consumer->context, worker, &single);
		end_piece(batch);
	}
}

static void take_filtered(void *context, unsigned worker, const struct located_sample *located)
{
	for_each_consumer (consumer, ((const struct raw_batch *)context)->consumers)
		if (consumer->take_filtered)
			consumer->take_filtered(consumer->context, worker, located);
}

static void deliver_record(struct raw_batch *batch, struct record record, uint64_t stamp)
{
	struct file_source *file = batch->file;
	const struct header *header = file->source.machine.header;
	const struct sample_consumer *first = batch->consumers.items;
	struct delivery *delivery = &file->workers->delivery;
	const struct sample_consumer splitter = { batch, .take = take_each_reading,
						  .take_filtered = take_filtered };

	arena_reset(&file->sifting.arena);
	const uint8_t *data = sift_record(&file->sifting, delivery, record, stamp);
	if (record.type != RECORD_SAMPLE && first->in_order) {
		begin_piece(batch);
		first->in_order->take_record(first->context, 0, record, stamp);
		end_piece(batch);
	}
	if (record.type != RECORD_SAMPLE || !data)
		return;
	delivery->consumers = (struct consumers){ &splitter, 1 };
	if (sample_parse(&delivery->located.sample, header, record_at(data, header->swap)))
		deliver_sample(delivery, stamp);
	else
		file->workers->unreadable_samples++;
	delivery->consumers = batch->consumers;
}

/* A sample that waited for its call chain has a time of its own. */
static void deliver_rewritten(struct raw_batch *batch, struct chunk *rewritten, uint64_t stamp)
{
	const struct header *header = batch->file->source.machine.header;

	chunk_for_each (record, rewritten, header->swap)
		deliver_record(batch, record, header->is_timed ? header_time_of(header, record) : stamp);
	chunk_release(rewritten);
}

static void pass_on(struct raw_batch *batch, struct raw_record raw, uint64_t stamp)
{
	struct file_source *file = batch->file;
	const struct record_watcher *watcher = &file->source.watcher;
	struct chunk alone = { { raw.record.data, raw.record.size },
			       .ends_round = raw.record.type == RECORD_FINISHED_ROUND };
	struct chunk rewritten;

	file->is_abandoned =
		file->is_abandoned || (watcher->see && !watcher->see(watcher->context, raw, stamp));
	if (file->is_abandoned)
		return;
	rewriter_apply(&file->raw.rewriter, &alone, &rewritten);
	deliver_rewritten(batch, &rewritten, stamp);
}

static void pass_on_waiting(struct raw_batch *batch, uint64_t latest)
{
	struct raw_reading *reading = &batch->file->raw;

	vec_sort_by_key(&reading->waiting);
	size_t due = vec_count_up_to(&reading->waiting, latest);
	array_for_each (waiting, reading->waiting.items, due)
		pass_on(batch, waiting->raw, waiting->stamp);
	drop_waiting(reading, due);
}

static void read_chunk(struct raw_batch *batch, const struct chunk *chunk)
{
	const struct header *header = batch->file->source.machine.header;
	struct raw_reading *reading = &batch->file->raw;
	bool sorts = header->is_timed && !batch->file->options.is_unsorted;

	chunk_for_each (record, chunk, header->swap) {
		struct raw_record raw = chunk_raw_record(chunk, record);
		uint64_t stamp = record.type < RECORD_FIRST_OF_TOOL ? record_stamp(header, chunk, record) : 0;

		if (sorts && stamp) {
			if (chunk->block)
				raw.record.data = memcpy(xmalloc(record.size), record.data, record.size);
			vec_push(&reading->waiting, (struct waiting_record){ stamp, raw, chunk->block });
			reading->latest = MAX(reading->latest, stamp);
		} else if (record.type != RECORD_COMPRESSED && record.type != RECORD_COMPRESSED2) {
			pass_on(batch, raw, stamp);
		}
	}
	if (chunk->ends_round) {
		pass_on_waiting(batch, reading->round_latest);
		reading->round_latest = reading->latest;
	}
}

bool read_raw(struct file_source *file, struct consumers consumers)
{
	struct raw_batch batch = { file, consumers };
	struct raw_reading *reading = &file->raw;
	const struct chunk *chunks;
	struct chunk held;
	size_t count;

	file->first.rewrites = false;
	bool has_more = batches_next(&file->batches, &chunks, &count);
	file_source_begin_batch(file, consumers);
	if (!reading->has_begun) {
		reading->has_begun = true;
		rewriter_init(&reading->rewriter, &file->first.header);
		reading->rewriter.leaves_deferred_chains = file->options.leaves_deferred_chains;
		vec_for_each (raw, &file->first.leading)
			pass_on(&batch, *raw, 0);
	}
	array_for_each (chunk, chunks, count)
		read_chunk(&batch, chunk);
	if (has_more)
		return true;
	pass_on_waiting(&batch, UINT64_MAX);
	if (rewriter_flush(&reading->rewriter, &held))
		deliver_rewritten(&batch, &held, UINT64_MAX);
	return false;
}
