#include "profile/profile.h"

struct ranked_hit {
	uint64_t rank;
	struct hit hit;
};

/* By event and exactness, then by what the hit holds: unlike its address, that is the same in each run. */
static uint64_t rank_of_hit(const struct profile *profile, const struct hit_key *key)
{
	enum { HASH_BITS = 48 };
	uint64_t hash =
		hash_mix(key->context.lacks_callers,
			 hash_bytes(key->context.values,
				    spec_words_of(&profile->spec, key->context.values) * sizeof(uint64_t)));

	if (key->stack)
		hash = hash_mix(
			hash, hash_bytes(key->stack->frames, key->stack->depth * sizeof *key->stack->frames));
	return (uint64_t)(2 * key->context.event + key->context.is_exact) << HASH_BITS |
	       hash >> (64 - HASH_BITS);
}

void profile_order_within_addresses(struct profile *profile)
{
	struct hit *hits = profile->hits;
	size_t count = profile->hit_count;
	VEC(struct ranked_hit) ranked = { 0 };

	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && hits[end].key.ip.offset == hits[first].key.ip.offset &&
				      hits[end].key.ip.module == hits[first].key.ip.module;)
			end++;
		ranked.count = 0;
		for (size_t i = first; end - first > 1 && i < end; i++)
			vec_push(&ranked, (struct ranked_hit){ rank_of_hit(profile, &hits[i].key), hits[i] });
		vec_sort_by_key(&ranked);
		for (size_t i = 0; i < ranked.count; i++)
			hits[first + i] = ranked.items[i].hit;
	}
	vec_deinit(&ranked);
}

uint64_t profile_sample_records(const struct profile *profile)
{
	uint64_t records = profile->recording.counts.by_type[RECORD_SAMPLE];

	for (size_t i = 0; i < profile->event_count; i++)
		if (profile->recording.header->events.items[i]->is_traced)
			records -= MIN(profile->events[i].bursts, records);
	return records;
}

const struct traced_access *profile_traced_access(const struct profile *profile, struct code_address ip)
{
	const struct traced_access *all = profile->traced_accesses;
	size_t before = count_while(i, profile->traced_access_count, code_address_compare(all[i].ip, ip) < 0);

	return before < profile->traced_access_count && !code_address_compare(all[before].ip, ip)
		       ? &all[before]
		       : NULL;
}

void run_add(struct run *to, const struct run *from, uint32_t counter_count, struct arena *arena)
{
	to->count += from->count;
	to->bursts += from->bursts;
	run_add_timing(to, from->timed_count, from->cycles, from->min_cycles, from->max_cycles);
	if (from->counters && !to->counters && counter_count)
		to->counters = arena_array(arena, struct counter_sum, counter_count);
	for (uint32_t i = 0; from->counters && i < counter_count; i++) {
		to->counters[i].sum += from->counters[i].sum;
		to->counters[i].is_saturated |= from->counters[i].is_saturated;
	}
}

void profile_deinit(struct profile *profile)
{
	spec_deinit(&profile->spec);
	free(profile->events);
	free(profile->hits);
	free(profile->chain_starts);
	free(profile->calls);
	free(profile->edges);
	free(profile->runs);
	free(profile->traced_accesses);
	vec_deinit(&profile->counters);
	if (profile->wait_sites)
		table_deinit(profile->wait_sites);
	thread_times_deinit(&profile->thread_times);
	time_table_deinit(&profile->hit_times);
	arena_deinit(&profile->arena);
	*profile = (struct profile){ 0 };
}
