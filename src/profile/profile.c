#include "profile/profile.h"

#include "base/sort.h"

struct order {
	uint64_t key;
	size_t index;
};

/* Each item starts with a place. */
static void *sorted_by_place(void *items, size_t count, size_t item_size)
{
	struct order *order = xreallocarray(NULL, count, sizeof *order);
	uint8_t *old = items, *sorted = xreallocarray(NULL, count, item_size);

	for (size_t i = 0; i < count; i++)
		order[i] = (struct order){ ((const struct place *)(old + i * item_size))->offset, i };
	sort_by_key(order, count, sizeof *order);
	for (size_t i = 0; i < count; i++)
		order[i].key = ((const struct place *)(old + order[i].index * item_size))->module;
	sort_by_key(order, count, sizeof *order);
	for (size_t i = 0; i < count; i++)
		memcpy(sorted + i * item_size, old + order[i].index * item_size, item_size);
	free(order);
	free(old);
	return sorted;
}

void profile_sort(struct profile *profile)
{
	profile->hits = sorted_by_place(profile->hits, profile->hit_count, sizeof *profile->hits);
	profile->calls = sorted_by_place(profile->calls, profile->call_count, sizeof *profile->calls);
	profile->edges = sorted_by_place(profile->edges, profile->edge_count, sizeof *profile->edges);
	profile->runs = sorted_by_place(profile->runs, profile->run_count, sizeof *profile->runs);
}

void profile_deinit(struct profile *profile)
{
	free(profile->events);
	free(profile->hits);
	free(profile->calls);
	free(profile->edges);
	free(profile->runs);
	vec_deinit(&profile->counters);
	arena_deinit(&profile->arena);
	*profile = (struct profile){ 0 };
}
