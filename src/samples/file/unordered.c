/* A batch in no order: each chunk is a job, and runs of alike samples take a short loop. */
#include "samples/chains.h"
#include "samples/file/reading.h"

struct unordered_batch {
	struct file_source *file;
	struct consumers consumers;
	const struct chunk *chunks;

	/* What the consumers, and the filter, need of each sample. */
	bool allows_alike, reads_mapped_callers;
	uint64_t reads;
};

/* Whether deliver_alike() can follow up a sample of this event. */
static bool may_have_alike(const struct unordered_batch *batch, const struct event *event)
{
	const uint64_t same_or_passed =
		SAMPLE_IP | SAMPLE_TID | SAMPLE_CPU | SAMPLE_ID | SAMPLE_IDENTIFIER | SAMPLE_PERIOD;
	uint64_t fields = event->sample_type;

	return batch->allows_alike && event->ip_at && event->tid_at && event->time_at &&
	       !(fields & ~(uint64_t)(SAMPLE_FIXED_FIELDS | SAMPLE_CALLCHAIN)) &&
	       !(fields & batch->reads & ~same_or_passed) &&
	       !(batch->reads_mapped_callers && event->signs_return_addresses);
}

static void pass_alike(const struct unordered_batch *batch, unsigned worker,
		       const struct alike_sample *samples, size_t count)
{
	for (size_t i = 0; count && i < batch->consumers.count; i++)
		batch->consumers.items[i].take_alike(batch->consumers.items[i].context, worker, samples,
						     count);
}

/*
 * Most samples differ from the one before only in their address, time and period. This delivers all such that
 * come right after `model`, with no more work than that takes, and returns where they end.
 */
static const uint8_t *deliver_alike(const struct unordered_batch *batch, unsigned worker, struct span records,
				    struct record model)
{
	const struct located_sample *located = &batch->file->workers[worker].delivery.located;
	const struct event event = *located->sample.event;
	const uint8_t *at = model.data + model.size, *end = records.data + records.size;
	struct locator *locator = located->locator;
	bool has_chain = event.sample_type & SAMPLE_CALLCHAIN, stops_at_callers = batch->reads_mapped_callers;
	struct alike_sample samples[TABLE_BATCH];
	size_t count = 0;

	for (struct record record; at < end; at += record.size) {
		record = record_at(at, false);
		if (record.type != RECORD_SAMPLE || (record.misc ^ model.misc) & MISC_EXACT_IP ||
		    record.size < event.fixed_size + has_chain * sizeof(uint64_t) ||
		    memcmp(at + event.tid_at, model.data + event.tid_at, 2 * sizeof(uint32_t)) != 0 ||
		    memcmp(at + event.cpu_at, model.data + event.cpu_at, sizeof(uint32_t)) != 0 ||
		    (event.id_at &&
		     memcmp(at + event.id_at, model.data + event.id_at, sizeof(uint64_t)) != 0))
			break;
		chunk_prefetch(records, at);
		locator->stamp = load_u64(at + event.time_at, false);
		if (!range_contains(locator->stamps, locator->stamp))
			break;
		enum cpu_mode mode = record.misc & MODE_MASK;
		if (has_chain) {
			const uint8_t *chain = at + event.fixed_size;
			uint64_t depth = load_u64(chain, false);

			if (depth >= (record.size - event.fixed_size) / sizeof depth ||
			    (stops_at_callers &&
			     !(mode == MODE_USER && chain_is_garbage(chain + sizeof depth, depth, locator))))
				break;
		}
		samples[count++] =
			(struct alike_sample){ locator_code(locator, load_u64(at + event.ip_at, false), mode),
					       event.period_at ? load_u64(at + event.period_at, false)
							       : event.period };
		if (count == ARRAY_SIZE(samples)) {
			pass_alike(batch, worker, samples, count);
			count = 0;
		}
	}
	pass_alike(batch, worker, samples, count);
	return at;
}

static void read_chunk(const struct unordered_batch *batch, unsigned worker, const struct chunk *chunk)
{
	const struct header *header = batch->file->source.machine.header;
	struct file_worker *own = &batch->file->workers[worker];
	struct sample *sample = &own->delivery.located.sample;

	for (const uint8_t *at = chunk->records.data; at < chunk->records.data + chunk->records.size;) {
		struct record record = record_at(at, header->swap);

		chunk_prefetch_whole(chunk->records, record);
		at += record.size;
		if (record.type != RECORD_SAMPLE)
			continue;
		if (!sample_parse_next(sample, header, record))
			own->unreadable_samples++;
		else if (deliver_sample(&own->delivery, header->is_timed
								? sample->time
								: record_stamp(header, chunk, record)) &&
			 may_have_alike(batch, sample->event))
			at = deliver_alike(batch, worker, chunk->records, record);
	}
}

/* The first job reads the next batch while the others deliver this one. */
static void run_job(void *context, size_t index, unsigned worker)
{
	const struct unordered_batch *batch = context;

	if (index == 0)
		batches_read_ahead(&batch->file->batches);
	else if (batch->chunks[index - 1].records.size)
		read_chunk(batch, worker, &batch->chunks[index - 1]);
}

bool read_unordered(struct file_source *file, struct consumers consumers)
{
	const struct header *header = file->source.machine.header;
	struct unordered_batch batch = { file, consumers,
					 .reads = file->source.filter.times.ranges.count ? SAMPLE_TIME : 0 };
	size_t count;

	if (!batches_next(&file->batches, &batch.chunks, &count))
		return false;
	batch.allows_alike = header->is_timed && !header->swap && !file->source.parallelism;
	for (size_t i = 0; i < consumers.count; i++) {
		batch.allows_alike &= consumers.items[i].take_alike != NULL;
		batch.reads |= consumers.items[i].reads;
		batch.reads_mapped_callers |= consumers.items[i].reads_mapped_callers;
	}
	file_source_begin_batch(file, consumers);
	parallel_for(file->source.threads, count + 1, run_job, &batch);
	return true;
}
