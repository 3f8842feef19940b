#include "profile/count/hits.h"

enum { MOST_SPARE = 1 << 15 };

struct kept_data_use {
	struct data_use key;
	const struct data_use *copy;
};

void hit_table_init(struct hit_table *table, unsigned max_depth, unsigned keep)
{
	*table = (struct hit_table){
		.counts = TABLE_OF(struct hit_count, key),
		.strays = TABLE_OF(struct stray_count, key),
		.contexts = TABLE_OF_KEYS(struct hit_key),
		.origins = TABLE_OF_KEYS(struct origin),
		.data_uses = TABLE_OF(struct kept_data_use, key),
	};
	stacks_init(&table->stacks, max_depth, keep & KEEP_HISTORY);
	table->stacks.with_strays = keep & KEEP_STRAYS;
}

void hit_table_deinit(struct hit_table *table)
{
	stacks_deinit(&table->stacks);
	arena_deinit(&table->arena);
	table_deinit(&table->counts);
	table_deinit(&table->strays);
	table_deinit(&table->contexts);
	table_deinit(&table->origins);
	table_deinit(&table->data_uses);
}

const struct data_use *hit_table_keep_data(struct hit_table *table, const struct data_use *use)
{
	struct kept_data_use *kept = table_insert(&table->data_uses, use, NULL);

	if (!kept->copy)
		kept->copy = arena_copy(&table->arena, use, sizeof *use);
	return kept->copy;
}

uint32_t hit_table_context(struct hit_table *table, const struct hit_key *context)
{
	if (table->contexts.count > UINT32_MAX >> HIT_MODE_BITS)
		memory_exhausted();
	return table_number(&table->contexts, context);
}

void hit_table_flush(struct hit_table *table)
{
	size_t queued = table->queued;
	void *entries[TABLE_BATCH];

	/* Each collision is a mispredicted branch, so a table that fits the cache is kept sparse. */
	table_reserve(&table->counts, MIN(table->counts.count, MOST_SPARE));
	table_insert_batch(&table->counts, table->queue, sizeof(struct hit_place), sizeof *table->queue,
			   queued, entries);
	for (size_t i = 0; i < queued; i++) {
		struct hit_count *count = entries[i];

		tally_add(&count->tally, table->queue[i].tally);
		count->weight += table->queue[i].weight;
	}
	table->queued = 0;
}

static void flush_strays(struct hit_table *table)
{
	size_t count = table->strays.count <= MOST_STRAYS ? table->strays_queued : 0;
	void *entries[TABLE_BATCH];

	table_insert_batch(&table->strays, table->stray_queue, sizeof(struct hit_place),
			   sizeof *table->stray_queue, count, entries);
	for (size_t i = 0; i < count; i++) {
		const struct stray_count *queued = &table->stray_queue[i];
		struct stray_count *stray = entries[i];

		stray->period += stray->last_sample != queued->last_sample ? queued->period : 0;
		stray->last_sample = queued->last_sample;
	}
	table->strays_queued = 0;
}

static inline void queue_stray(struct hit_table *table, struct stray_count stray)
{
	table->stray_queue[table->strays_queued++] = stray;
	if (table->strays_queued == TABLE_BATCH)
		flush_strays(table);
}

void hit_table_add_strays(struct hit_table *table, struct origin origin, uint64_t period)
{
	uint64_t sample = ++table->chains_seen;
	uint32_t context = table_number(&table->origins, &origin);

	vec_for_each (place, &table->stacks.strays)
		queue_stray(table, (struct stray_count){ { place->offset, MODULE_UNKNOWN,
							   context << HIT_MODE_BITS | place->mode },
							 period,
							 sample });
}

static struct hit_place renumbered(struct hit_place place, const uint32_t *numbers)
{
	place.detail =
		numbers[place.detail >> HIT_MODE_BITS] << HIT_MODE_BITS | place.detail % BIT(HIT_MODE_BITS);
	return place;
}

static void merge_counts(struct hit_table *into, struct hit_table *from)
{
	uint32_t *numbers = xcalloc(from->contexts.count, sizeof *numbers), *number = numbers;

	hit_table_flush(from);
	table_for_each (struct hit_key, key, &from->contexts) {
		if (key->data)
			key->data = hit_table_keep_data(into, key->data);
		if (key->stack)
			key->stack = stacks_adopt(&into->stacks, key, &into->arena);
		*number++ = hit_table_context(into, key);
	}
	table_for_each (const struct hit_count, count, &from->counts) {
		into->queue[into->queued++] =
			(struct hit_count){ renumbered(count->key, numbers), count->tally, count->weight };
		if (into->queued == TABLE_BATCH)
			hit_table_flush(into);
	}
	free(numbers);
}

static void merge_strays(struct hit_table *into, struct hit_table *from)
{
	uint32_t *numbers = xcalloc(from->origins.count, sizeof *numbers), *number = numbers;
	uint64_t sample = ++into->chains_seen;

	flush_strays(from);
	table_for_each (const struct origin, origin, &from->origins)
		*number++ = table_number(&into->origins, origin);
	table_for_each (const struct stray_count, stray, &from->strays)
		queue_stray(into,
			    (struct stray_count){ renumbered(stray->key, numbers), stray->period, sample });
	free(numbers);
}

void hit_table_merge(struct hit_table *into, struct hit_table *from)
{
	merge_counts(into, from);
	merge_strays(into, from);
}

static struct place place_of(struct hit_place place)
{
	return (struct place){ place.offset, place.module, place.detail % BIT(HIT_MODE_BITS), false };
}

static void finish_hits(struct hit_table *table, struct profile *profile)
{
	size_t count = profile->hit_count = table->counts.count;
	struct ordered *order = order_by_place(table->counts.entries, count, sizeof(struct hit_count));
	const struct hit_key *contexts = table->contexts.entries;

	profile->hits = xreallocarray(NULL, count, sizeof *profile->hits);
	for (size_t i = 0; i < count; i++) {
		const struct hit_count *counted = table_at(&table->counts, order[i].index);
		struct hit *hit = &profile->hits[i];

		*hit = (struct hit){ contexts[counted->key.detail >> HIT_MODE_BITS], counted->tally,
				     counted->weight };
		hit->key.place = place_of(counted->key);
	}
	free(order);
}

static void finish_strays(struct hit_table *table, struct profile *profile)
{
	profile->has_too_many_strays = table->strays.count > MOST_STRAYS;
	size_t count = profile->stray_count = profile->has_too_many_strays ? 0 : table->strays.count;
	struct ordered *order = order_by_place(table->strays.entries, count, sizeof(struct stray_count));
	const struct origin *origins =
		arena_copy(&table->arena, table->origins.entries, table->origins.count * sizeof *origins);

	profile->strays = arena_array(&table->arena, struct stray, count);
	for (size_t i = 0; i < count; i++) {
		const struct stray_count *counted = table_at(&table->strays, order[i].index);

		profile->strays[i] =
			(struct stray){ place_of(counted->key),
					&origins[counted->key.detail >> HIT_MODE_BITS], counted->period };
	}
	free(order);
}

void hit_table_finish(struct hit_table *table, struct profile *profile)
{
	hit_table_flush(table);
	flush_strays(table);
	finish_hits(table, profile);
	finish_strays(table, profile);
	arena_adopt(&profile->arena, &table->arena);
}
