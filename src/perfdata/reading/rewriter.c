#include "perfdata/reading/rewriter.h"

#include "base/sort.h"
#include "perfdata/records/records.h"

/* The last value of one counter. */
struct total {
	struct total_key {
		uint64_t id, tid;
	} key;
	uint64_t value;
};

/* A deferred user call chain, and the samples that wait for it. Either may come first in the file. */
struct deferred {
	uint64_t cookie;
	struct buffer chain; /* words, in the writer's byte order */
	struct buffer waiting; /* whole sample records */
	bool has_chain;
};

bool rewriter_is_needed(const struct header *header)
{
	vec_for_each (event, &header->events)
		if ((*event)->sample_type & SAMPLE_READ || (*event)->defers_call_chains)
			return true;
	return false;
}

void rewriter_init(struct rewriter *rewriter, const struct header *header)
{
	*rewriter = (struct rewriter){
		.header = header,
		.totals = TABLE_OF(struct total, key),
		.deferred = TABLE_OF(struct deferred, cookie),
		.older_deferred = TABLE_OF(struct deferred, cookie),
	};
}

static void free_deferred(struct table *table)
{
	table_for_each (struct deferred, deferred, table) {
		buffer_deinit(&deferred->chain);
		buffer_deinit(&deferred->waiting);
	}
	table_deinit(table);
}

void rewriter_deinit(struct rewriter *rewriter)
{
	table_deinit(&rewriter->totals);
	buffer_deinit(&rewriter->backward);
	free_deferred(&rewriter->deferred);
	free_deferred(&rewriter->older_deferred);
}

static void store_word(char *at, uint64_t value, bool swap)
{
	store_uint(at, sizeof value, value, swap != HOST_IS_BIG_ENDIAN);
}

/* An inherited counter has a total for each thread. */
static struct total_key key_of(const struct sample *sample, struct counter counter)
{
	return (struct total_key){ counter.id, sample->event->inherits ? sample->tid : 0 };
}

static void subtract_totals(struct rewriter *rewriter, const struct sample *sample, struct record record,
			    char *copy)
{
	for (uint32_t i = 0; i < sample_counter_count(sample); i++) {
		struct counter counter = sample_counter(sample, rewriter->header, i);
		struct total_key key = key_of(sample, counter);
		struct total *total = table_insert(&rewriter->totals, &key, NULL);
		uint64_t period =
			counter.value >= total->value ? counter.value - total->value : counter.value;

		store_word(copy + (counter.value_at - record.data), period, rewriter->header->swap);
		total->value = counter.value;
	}
}

static struct deferred *deferred_for(struct rewriter *rewriter, uint64_t cookie)
{
	struct deferred *older = table_find(&rewriter->older_deferred, &cookie);

	return older ? older : table_insert(&rewriter->deferred, &cookie, NULL);
}

/* Appends the samples that wait, each with the chain, if it came, in place of its cookie. */
static void release_waiting(struct rewriter *rewriter, struct deferred *deferred, struct buffer *out)
{
	struct chunk waiting = { .records = buffer_span(&deferred->waiting) };
	bool swap = rewriter->header->swap;
	struct sample sample;

	if (!waiting.records.size)
		return;
	chunk_for_each (record, &waiting, swap) {
		sample_parse(&sample, rewriter->header, record);
		size_t chain_at = sample.chain.data - record.data, start = out->size;
		size_t cookie_at = chain_at + (sample.chain.count - 1) * sizeof(uint64_t);
		size_t words =
			MIN(deferred->chain.size, (size_t)RECORD_MAX_SIZE - record.size) / sizeof(uint64_t);

		buffer_add(out, record.data, cookie_at);
		buffer_add(out, deferred->chain.data, words * sizeof(uint64_t));
		buffer_add(out, record.data + cookie_at + sizeof(uint64_t),
			   record.size - cookie_at - sizeof(uint64_t));
		store_word(out->data + start + chain_at - sizeof(uint64_t), sample.chain.count - 1 + words,
			   swap);
		store_word(out->data + start + cookie_at - sizeof(uint64_t), CHAIN_USER, swap);
		store_uint(out->data + start + RECORD_HEADER_SIZE - sizeof record.size, sizeof record.size,
			   out->size - start, swap != HOST_IS_BIG_ENDIAN);
		rewriter->waiting_count--;
	}
	buffer_deinit(&deferred->waiting);
}

static void add_sample(struct rewriter *rewriter, struct record record, struct buffer *out)
{
	size_t start = out->size;
	struct sample sample;
	char *copy = memcpy(buffer_room(out, record.size), record.data, record.size);

	out->size += record.size;
	if (!sample_parse(&sample, rewriter->header, record))
		return;
	subtract_totals(rewriter, &sample, record, copy);
	if (rewriter->leaves_deferred_chains || !chain_is_deferred(sample.chain))
		return;
	struct deferred *deferred = deferred_for(rewriter, words_at(sample.chain, sample.chain.count - 1));
	buffer_add(&deferred->waiting, copy, record.size);
	rewriter->waiting_count++;
	out->size = start;
	if (deferred->has_chain)
		release_waiting(rewriter, deferred, out);
}

static void add_chain(struct rewriter *rewriter, struct record record, struct buffer *out)
{
	struct deferred_record parsed;

	if (!deferred_record_parse(&parsed, rewriter->header, record))
		return;
	struct deferred *deferred = deferred_for(rewriter, parsed.cookie);
	deferred->chain.size = 0;
	buffer_add(&deferred->chain, parsed.chain.data, parsed.chain.count * sizeof(uint64_t));
	deferred->has_chain = true;
	release_waiting(rewriter, deferred, out);
}

/* A chain is kept for a round after its own; samples wait for as long as their task stays in the kernel. */
static void end_round(struct rewriter *rewriter)
{
	struct table expired = rewriter->older_deferred;

	table_for_each (struct deferred, deferred, &expired) {
		if (!deferred->waiting.size)
			continue;
		*(struct deferred *)table_insert(&rewriter->deferred, &deferred->cookie, NULL) = *deferred;
		*deferred = (struct deferred){ 0 };
	}
	free_deferred(&expired);
	rewriter->older_deferred = rewriter->deferred;
	rewriter->deferred = expired;
}

static void finish_chunk(struct chunk *chunk, struct buffer *out)
{
	chunk->block = buffer_room(out, 1) - out->size;
	chunk->records = (struct span){ chunk->block, out->size };
}

/* Running totals can be subtracted only in the order in which they were read. */
static bool has_backward_totals(const struct rewriter *rewriter, struct record record)
{
	const struct event *event = header_event_of(rewriter->header, record);

	return event && event->overwrites && event->sample_type & SAMPLE_READ;
}

/* The samples of one leader's counter that a buffer kept. */
struct kept_samples {
	struct total_key key;
	const uint8_t *oldest;
	uint64_t count, newest_value;
};

/*
 * If the buffer has wrapped, its oldest sample holds the totals of all that were overwritten. The totals then
 * start one usual period before it.
 */
static void start_totals(struct rewriter *rewriter, const struct kept_samples *kept)
{
	enum { PERIODS_OF_A_WRAP = 4 };
	const struct header *header = rewriter->header;
	struct sample oldest;

	sample_parse(&oldest, header, record_at(kept->oldest, header->swap));
	uint64_t first = sample_counter(&oldest, header, 0).value, period = oldest.period;
	if (kept->count > 1 && kept->newest_value > first)
		period = MAX(period, (kept->newest_value - first) / (kept->count - 1));
	if (!period || first / PERIODS_OF_A_WRAP <= period)
		return;
	for (uint32_t i = 0; i < sample_counter_count(&oldest); i++) {
		struct counter counter = sample_counter(&oldest, header, i);
		struct total_key key = key_of(&oldest, counter);
		uint64_t own = (uint64_t)((double)counter.value * (double)period / (double)first + 0.5);

		((struct total *)table_insert(&rewriter->totals, &key, NULL))->value = counter.value - own;
	}
}

static void note_kept_sample(const struct header *header, struct table *table, const uint8_t *data)
{
	struct sample sample;

	if (!sample_parse(&sample, header, record_at(data, header->swap)) || !sample_counter_count(&sample))
		return;
	struct counter leader = sample_counter(&sample, header, 0);
	struct total_key key = key_of(&sample, leader);
	struct kept_samples *kept = table_insert(table, &key, NULL);
	if (!kept->count++)
		kept->oldest = data;
	kept->newest_value = leader.value;
}

static void add_backward_samples(struct rewriter *rewriter, struct buffer *out)
{
	struct chunk held = { .records = buffer_span(&rewriter->backward) };
	const struct header *header = rewriter->header;
	VEC(struct timed_sample {
		uint64_t time;
		const uint8_t *data;
	}) samples = { 0 };

	if (!held.records.size)
		return;
	chunk_for_each (record, &held, header->swap)
		vec_push(&samples, (struct timed_sample){ header_time_of(header, record), record.data });
	/* The sort is stable, so of samples with one time, or none, the last in the file comes first. */
	for (size_t i = 0; i < samples.count / 2; i++) {
		struct timed_sample newer = samples.items[i];

		samples.items[i] = samples.items[samples.count - 1 - i];
		samples.items[samples.count - 1 - i] = newer;
	}
	vec_sort_by_key(&samples);
	struct table kept = TABLE_OF(struct kept_samples, key);
	vec_for_each (sample, &samples)
		note_kept_sample(header, &kept, sample->data);
	table_for_each (const struct kept_samples, each, &kept)
		start_totals(rewriter, each);
	table_deinit(&kept);
	vec_for_each (sample, &samples)
		add_sample(rewriter, record_at(sample->data, header->swap), out);
	vec_deinit(&samples);
	buffer_deinit(&rewriter->backward);
}

void rewriter_apply(struct rewriter *rewriter, const struct chunk *chunk, struct chunk *rewritten)
{
	struct buffer out = { 0 };

	buffer_room(&out, chunk->records.size);
	chunk_for_each (record, chunk, rewriter->header->swap) {
		if (record.type == RECORD_SAMPLE && has_backward_totals(rewriter, record))
			buffer_add(&rewriter->backward, record.data, record.size);
		else if (record.type == RECORD_SAMPLE)
			add_sample(rewriter, record, &out);
		else if (record.type == RECORD_CALLCHAIN_DEFERRED && !rewriter->leaves_deferred_chains)
			add_chain(rewriter, record, &out);
		else
			buffer_add(&out, record.data, record.size);
	}
	if (chunk->ends_round)
		end_round(rewriter);
	*rewritten = *chunk;
	finish_chunk(rewritten, &out);
}

bool rewriter_flush(struct rewriter *rewriter, struct chunk *chunk)
{
	struct buffer out = { 0 };

	if (!rewriter->waiting_count && !rewriter->backward.size)
		return false;
	add_backward_samples(rewriter, &out);
	table_for_each (struct deferred, deferred, &rewriter->older_deferred)
		release_waiting(rewriter, deferred, &out);
	table_for_each (struct deferred, deferred, &rewriter->deferred)
		release_waiting(rewriter, deferred, &out);
	*chunk = (struct chunk){ 0 };
	finish_chunk(chunk, &out);
	return true;
}
