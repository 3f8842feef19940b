/* A batch in time order: its pieces are delivered side by side, and ended one after another.
 * Consumers that need no order get their samples this way too, if those have to be sifted. */
#include "samples/file/reading.h"

enum {
	BATCH_SIZE_A_THREAD = 1 << 20, /* small, so that the next batch is in order before this one is done */
	USUAL_PIECE = 2048, /* records */
	PREFETCH_DISTANCE = 8,
	FIXED_FIELDS_SIZE = 56,
};

struct ordered_batch {
	struct file_source *file;
	const struct sample_consumer *consumer;
	const struct stamped_record *records;
	size_t count, piece_size, slot_count;
};

static void read_piece(const struct ordered_batch *batch, size_t piece, unsigned worker)
{
	const struct sample_consumer *consumer = batch->consumer;
	const struct header *header = batch->file->source.machine.header;
	const struct stamped_record *end =
		batch->records + MIN((piece + 1) * batch->piece_size, batch->count);
	struct file_worker *own = &batch->file->workers[worker];

	if (consumer->in_order)
		consumer->in_order->begin_piece(consumer->context, worker, piece % batch->slot_count);
	for (const struct stamped_record *at = batch->records + piece * batch->piece_size; at < end; at++) {
		struct record record = record_at(at->data, header->swap);

		/* In time order, records lie all over the batch. */
		if (end - at > PREFETCH_DISTANCE) {
			__builtin_prefetch(at[PREFETCH_DISTANCE].data);
			__builtin_prefetch(at[PREFETCH_DISTANCE].data + FIXED_FIELDS_SIZE);
		}
		if (record.type != RECORD_SAMPLE) {
			if (consumer->in_order)
				consumer->in_order->take_record(consumer->context, worker, record, at->stamp);
		} else if (sample_parse_next(&own->delivery.located.sample, header, record)) {
			deliver_sample(&own->delivery, at->stamp);
		} else {
			own->unreadable_samples++;
		}
	}
}

/* The first job reads the next batch, while the other threads start on the pieces of this one. */
static void run_job(void *context, size_t index, unsigned worker)
{
	const struct ordered_batch *batch = context;

	if (index)
		read_piece(batch, index - 1, worker);
	else
		batches_read_ahead(&batch->file->batches);
}

static bool end_job(void *context, size_t index)
{
	const struct ordered_batch *batch = context;

	batch->file->is_abandoned = index && batch->consumer->in_order &&
				    !batch->consumer->in_order->end_piece(batch->consumer->context,
									  (index - 1) % batch->slot_count);
	return !batch->file->is_abandoned;
}

static void sift_batch(struct ordered_batch *batch)
{
	struct file_source *file = batch->file;

	arena_reset(&file->sifting.arena);
	file->sifted.count = 0;
	array_for_each (each, batch->records, batch->count) {
		struct record record = record_at(each->data, file->source.machine.header->swap);
		const uint8_t *data =
			sift_record(&file->sifting, &file->workers->delivery, record, each->stamp);

		if (data)
			vec_push(&file->sifted, (struct stamped_record){ each->stamp, data });
	}
	batch->records = file->sifted.items;
	batch->count = file->sifted.count;
}

bool read_in_order(struct file_source *file, struct consumers consumers)
{
	struct ordered_batch batch = { .file = file, .consumer = consumers.items };

	if (!batches_next_ordered(&file->batches, &batch.records, &batch.count))
		return false;
	/* Only now: a short recording is one batch, and so in order even if its rounds are wrong. */
	if (file->batches.batch_size)
		file->batches.batch_size =
			(size_t)BATCH_SIZE_A_THREAD * MIN(file->source.threads, PIECES_A_THREAD);
	file_source_begin_batch(file, consumers);
	if (sifting_is_needed(&file->sifting))
		sift_batch(&batch);

	struct piece_plan plan = batch.consumer->in_order
					 ? batch.consumer->in_order->plan_batch(batch.consumer->context)
					 : (struct piece_plan){ .records = USUAL_PIECE };
	unsigned threads = plan.needs_one_thread ? 1 : file->source.threads;
	batch.piece_size = plan.records;
	batch.slot_count = (size_t)threads * PIECES_A_THREAD;
	parallel_ordered(threads, 1 + (batch.count + plan.records - 1) / plan.records, batch.slot_count,
			 run_job, end_job, &batch);
	return true;
}
