#include "profile/count/hits.h"

enum { MOST_SPARE = 1 << 15 };

void hit_table_init(struct hit_table *table, unsigned max_depth, unsigned keep)
{
	*table = (struct hit_table){
		.counts = TABLE_OF(struct hit_count, key),
		.unmapped = TABLE_OF(struct unmapped_count, key),
		.contexts = TABLE_OF_KEYS(struct hit_key),
		.unmapped_contexts = TABLE_OF_KEYS(struct sample_context),
	};
	stacks_init(&table->stacks, max_depth, keep);
}

void hit_table_deinit(struct hit_table *table)
{
	stacks_deinit(&table->stacks);
	time_table_deinit(&table->times);
	arena_deinit(&table->arena);
	table_deinit(&table->counts);
	table_deinit(&table->unmapped);
	table_deinit(&table->contexts);
	table_deinit(&table->unmapped_contexts);
}

uint32_t hit_table_context(struct hit_table *table, const struct hit_key *context)
{
	if (table->contexts.count > UINT32_MAX >> HIT_MODE_BITS)
		memory_exhausted();
	return table_number(&table->contexts, context);
}

static ALWAYS_INLINE void find_counts(struct hit_table *table, const void *keys, size_t stride, size_t count,
				      void **entries)
{
	/* Each collision is a mispredicted branch, so a table that fits the cache is kept sparse. */
	table_reserve(&table->counts, MIN(table->counts.count, MOST_SPARE));
	table_insert_batch(&table->counts, keys, sizeof(struct hit_address), stride, count, entries);
}

uint64_t hit_table_add_alike(struct hit_table *table, const struct alike_sample *samples, size_t count,
			     uint32_t context)
{
	struct hit_address keys[TABLE_BATCH];
	void *entries[TABLE_BATCH];
	uint64_t period = 0;

	/* A few wait in the queue, so that their cache misses overlap with those of others. */
	if (count < TABLE_BATCH / 4) {
		for (size_t i = 0; i < count; period += samples[i++].period)
			hit_table_add(table, samples[i].ip, context, samples[i].period, 0);
		return period;
	}
	for (size_t i = 0; i < count; i++)
		keys[i] = hit_address_of(samples[i].ip, context);
	find_counts(table, keys, sizeof *keys, count, entries);
	for (size_t i = 0; i < count; period += samples[i++].period)
		tally_add(&((struct hit_count *)entries[i])->tally, (struct tally){ 1, samples[i].period });
	return period;
}

void hit_table_add_time(struct hit_table *table, const struct located_sample *located, uint32_t context,
			uint64_t period)
{
	struct hit_address key = hit_address_of(located->ip, context);

	time_table_add(&table->times, table_number(&table->counts, &key), located->sample.tid, located,
		       period);
}

void hit_table_flush(struct hit_table *table)
{
	size_t queued = table->queued;
	void *entries[TABLE_BATCH];

	find_counts(table, table->queue, sizeof *table->queue, queued, entries);
	for (size_t i = 0; i < queued; i++) {
		struct hit_count *count = entries[i];

		tally_add(&count->tally, table->queue[i].tally);
		count->weight += table->queue[i].weight;
	}
	table->queued = 0;
}

static void flush_unmapped(struct hit_table *table)
{
	size_t count = table->unmapped.count <= MOST_UNMAPPED_CALLERS ? table->unmapped_queued : 0;
	void *entries[TABLE_BATCH];

	table_insert_batch(&table->unmapped, table->unmapped_queue, sizeof(struct hit_address),
			   sizeof *table->unmapped_queue, count, entries);
	for (size_t i = 0; i < count; i++) {
		const struct unmapped_count *queued = &table->unmapped_queue[i];
		struct unmapped_count *caller = entries[i];

		caller->period += caller->last_sample != queued->last_sample ? queued->period : 0;
		caller->last_sample = queued->last_sample;
	}
	table->unmapped_queued = 0;
}

static inline void queue_unmapped(struct hit_table *table, struct unmapped_count caller)
{
	table->unmapped_queue[table->unmapped_queued++] = caller;
	if (table->unmapped_queued == TABLE_BATCH)
		flush_unmapped(table);
}

void hit_table_add_unmapped(struct hit_table *table, struct sample_context context, uint64_t period)
{
	uint64_t sample = ++table->chains_seen;
	uint32_t number = table_number(&table->unmapped_contexts, &context);

	vec_for_each (ip, &table->stacks.unmapped)
		queue_unmapped(table, (struct unmapped_count){ hit_address_of(*ip, number), period, sample });
}

static struct hit_address renumbered(struct hit_address place, const uint32_t *numbers)
{
	place.detail =
		numbers[place.detail >> HIT_MODE_BITS] << HIT_MODE_BITS | place.detail % BIT(HIT_MODE_BITS);
	return place;
}

static void merge_times(struct hit_table *into, const struct hit_table *from, const uint32_t *contexts)
{
	uint32_t *numbers = xcalloc(from->counts.count, sizeof *numbers), *number = numbers;

	table_for_each (const struct hit_count, count, &from->counts) {
		struct hit_address key = renumbered(count->key, contexts);

		*number++ = table_number(&into->counts, &key);
	}
	time_table_merge(&into->times, &from->times, numbers);
	time_table_limit(&into->times);
	free(numbers);
}

static void merge_counts(struct hit_table *into, struct hit_table *from, struct value_sets *values)
{
	uint32_t *numbers = xcalloc(from->contexts.count, sizeof *numbers), *number = numbers;

	hit_table_flush(from);
	table_for_each (struct hit_key, key, &from->contexts) {
		key->context.values = value_sets_keep(values, key->context.values);
		if (key->stack)
			key->stack = stacks_intern(&into->stacks, key->stack, key, &into->arena);
		*number++ = hit_table_context(into, key);
	}
	table_for_each (const struct hit_count, count, &from->counts) {
		into->queue[into->queued++] =
			(struct hit_count){ renumbered(count->key, numbers), count->tally, count->weight };
		if (into->queued == TABLE_BATCH)
			hit_table_flush(into);
	}
	if (from->times.moments.count)
		merge_times(into, from, numbers);
	free(numbers);
}

static void merge_unmapped(struct hit_table *into, struct hit_table *from, struct value_sets *values)
{
	uint32_t *numbers = contexts_merge(&into->unmapped_contexts, &from->unmapped_contexts, values);
	uint64_t sample = ++into->chains_seen;

	flush_unmapped(from);
	table_for_each (const struct unmapped_count, caller, &from->unmapped)
		queue_unmapped(into, (struct unmapped_count){ renumbered(caller->key, numbers),
							      caller->period, sample });
	free(numbers);
}

void hit_table_merge(struct hit_table *into, struct hit_table *from, struct value_sets *values)
{
	merge_counts(into, from, values);
	merge_unmapped(into, from, values);
}

static struct code_address address_of(struct hit_address place)
{
	return (struct code_address){ place.offset, place.module, place.detail % BIT(HIT_MODE_BITS), false };
}

static void finish_hits(struct hit_table *table, struct profile *profile)
{
	size_t count = profile->hit_count = table->counts.count;
	struct ordered *order = order_by_address(table->counts.entries, count, sizeof(struct hit_count));
	const struct hit_key *contexts = table->contexts.entries;

	profile->hits = xreallocarray(NULL, count, sizeof *profile->hits);
	for (size_t i = 0; i < count; i++) {
		const struct hit_count *counted = table_at(&table->counts, order[i].index);
		struct hit *hit = &profile->hits[i];

		*hit = (struct hit){ contexts[counted->key.detail >> HIT_MODE_BITS], counted->tally,
				     counted->weight, order[i].index };
		hit->key.ip = address_of(counted->key);
	}
	free(order);
}

static void finish_unmapped(struct hit_table *table, struct profile *profile)
{
	profile->has_too_many_unmapped = table->unmapped.count > MOST_UNMAPPED_CALLERS;
	size_t count = profile->unmapped_count = profile->has_too_many_unmapped ? 0 : table->unmapped.count;
	struct ordered *order =
		order_by_address(table->unmapped.entries, count, sizeof(struct unmapped_count));
	const struct sample_context *contexts = arena_copy(&table->arena, table->unmapped_contexts.entries,
							   table->unmapped_contexts.count * sizeof *contexts);

	profile->unmapped = arena_array(&table->arena, struct unmapped_caller, count);
	for (size_t i = 0; i < count; i++) {
		const struct unmapped_count *counted = table_at(&table->unmapped, order[i].index);

		profile->unmapped[i] =
			(struct unmapped_caller){ address_of(counted->key),
						  &contexts[counted->key.detail >> HIT_MODE_BITS],
						  counted->period };
	}
	free(order);
}

void hit_table_finish(struct hit_table *table, struct profile *profile)
{
	hit_table_flush(table);
	flush_unmapped(table);
	finish_hits(table, profile);
	finish_unmapped(table, profile);
	profile->hit_times = table->times;
	table->times = (struct time_table){ 0 };
	arena_adopt(&profile->arena, &table->arena);
}
