#include "analysis/count/picking.h"

#include "profile/count/values.h"
#include "profile/fields.h"

struct wished_hit {
	struct code_address ip;
	uint64_t event, values_hash;
};

struct picking {
	const struct sample_wish *wish;
	struct table addresses, hits;
	struct picking_worker {
		struct picked_samples picked;
		struct value_sets values;
	} workers[MAX_THREADS];
};

static struct wished_hit wished_hit_of(const struct picking *picking, struct code_address ip, uint32_t event,
				       const uint64_t *values)
{
	size_t size = spec_words_of(picking->wish->spec, values) * sizeof *values;

	return (struct wished_hit){ ip, event, hash_bytes(values, size) };
}

static int by_time(const void *left, const void *right)
{
	const struct picked_sample *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->tid, b->tid) ?: COMPARE(a->event, b->event) ?: code_address_compare(a->ip, b->ip);
}

static int by_rank(const void *left, const void *right)
{
	const struct picked_sample *a = left, *b = right;

	return COMPARE(a->rank, b->rank) ?: by_time(a, b);
}

static void keep_best(struct picked_samples *picked, size_t most)
{
	vec_sort(picked, by_rank);
	picked->count = MIN(picked->count, most);
}

/* Sets its rank. */
static bool is_wished(struct picking *picking, unsigned worker, const struct located_sample *located,
		      struct picked_sample *sample)
{
	const struct picked_sample *around = picking->wish->around;

	if (around) {
		sample->rank = MAX(sample->time, around->time) - MIN(sample->time, around->time);
		return sample->tid == around->tid && sample->rank <= picking->wish->reach;
	}
	if (!table_find(&picking->addresses, &sample->ip))
		return false;
	struct wished_hit hit =
		wished_hit_of(picking, sample->ip, sample->event,
			      value_sets_take(&picking->workers[worker].values, located, true));
	sample->rank = hash_mix(hash_mix(sample->time, sample->tid), sample->ip.offset);
	return table_find(&picking->hits, &hit);
}

static void take(void *context, unsigned worker, struct located_sample *located)
{
	struct picking *picking = context;
	struct picked_samples *picked = &picking->workers[worker].picked;

	vec_for_each (reading, &located->readings) {
		struct picked_sample sample = { .time = located->sample.time,
						.period = reading->period,
						.ip = located->ip,
						.comm = located->comm,
						.tid = located->sample.tid,
						.cpu = located->sample.cpu,
						.event = reading->event->counted_as };

		if (is_wished(picking, worker, located, &sample))
			vec_push(picked, sample);
	}
	if (picked->count > 2 * picking->wish->most)
		keep_best(picked, picking->wish->most);
}

struct error *pick_samples(struct picked_samples *picked, struct sample_source *source,
			   const struct sample_wish *wish)
{
	struct picking picking = { wish, TABLE_OF_KEYS(struct code_address),
				   .hits = TABLE_OF_KEYS(struct wished_hit) };
	struct sample_consumer consumer = { &picking, .take = take,
					    .reads_parallelism =
						    spec_has_field(wish->spec, &field_parallelism) };

	vec_for_each (hit, &wish->hits) {
		const struct hit_key *key = &(*hit)->key;
		struct wished_hit wished =
			wished_hit_of(&picking, key->ip, key->context.event, key->context.values);

		table_insert(&picking.addresses, &key->ip, NULL);
		table_insert(&picking.hits, &wished, NULL);
	}
	array_for_each (worker, picking.workers, MAX_THREADS)
		value_sets_init(&worker->values, wish->spec);

	struct error *error = source_read(source, (struct consumers){ &consumer, 1 }, "picking samples");
	*picked = (struct picked_samples){ 0 };
	array_for_each (worker, picking.workers, MAX_THREADS) {
		vec_for_each (sample, &worker->picked)
			vec_push(picked, *sample);
		vec_deinit(&worker->picked);
		value_sets_deinit(&worker->values);
	}
	keep_best(picked, wish->most);
	vec_sort(picked, by_time);
	table_deinit(&picking.addresses);
	table_deinit(&picking.hits);
	return error;
}
