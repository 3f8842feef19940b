#include "profile/profile.h"

struct ranked_hit {
	uint64_t rank;
	struct hit hit;
};

/*
 * By event and exactness, and then by what the hit holds, which unlike its address is the same in every run.
 */
static uint64_t rank_of_hit(const struct hit_key *key)
{
	enum { HASH_BITS = 48 };
	uint64_t hash = hash_bytes(&key->context, sizeof key->context);

	if (key->data)
		hash = hash_mix(hash, hash_bytes(key->data, sizeof *key->data));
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
			vec_push(&ranked, (struct ranked_hit){ rank_of_hit(&hits[i].key), hits[i] });
		sort_by_key(ranked.items, ranked.count, sizeof *ranked.items);
		for (size_t i = 0; i < ranked.count; i++)
			hits[first + i] = ranked.items[i].hit;
	}
	vec_deinit(&ranked);
}

static struct code_address place_at(const void *items, size_t index, size_t item_size)
{
	struct code_address ip;

	memcpy(&ip, (const uint8_t *)items + index * item_size, sizeof ip);
	return ip;
}

/* Module by module, since offsets within one differ in few bits. */
struct ordered *order_by_address(const void *items, size_t count, size_t item_size)
{
	struct ordered *order = xreallocarray(NULL, count, sizeof *order);

	for (size_t i = 0; i < count; i++)
		order[i] = (struct ordered){ place_at(items, i, item_size).module, i };
	sort_ordered(order, count);
	for (size_t first = 0, end; first < count; first = end) {
		uint64_t module = order[first].key;

		for (end = first; end < count && order[end].key == module; end++)
			order[end].key = place_at(items, order[end].index, item_size).offset;
		sort_ordered(order + first, end - first);
	}
	return order;
}

void *sorted_by_address(void *items, size_t count, size_t item_size)
{
	struct ordered *order = order_by_address(items, count, item_size);
	void *sorted = items_in_order(items, item_size, order, count);

	free(order);
	free(items);
	return sorted;
}

void profile_sort(struct profile *profile)
{
	profile->hits = sorted_by_address(profile->hits, profile->hit_count, sizeof *profile->hits);
	profile_order_within_addresses(profile);
	profile->calls = sorted_by_address(profile->calls, profile->call_count, sizeof *profile->calls);
	profile->edges = sorted_by_address(profile->edges, profile->edge_count, sizeof *profile->edges);
	profile->runs = sorted_by_address(profile->runs, profile->run_count, sizeof *profile->runs);
}

void profile_deinit(struct profile *profile)
{
	free(profile->events);
	free(profile->hits);
	free(profile->chain_starts);
	free(profile->calls);
	free(profile->edges);
	free(profile->runs);
	vec_deinit(&profile->counters);
	arena_deinit(&profile->arena);
	*profile = (struct profile){ 0 };
}
