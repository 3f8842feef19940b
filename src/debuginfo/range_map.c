#include "debuginfo/range_map.h"

#include "base/sort.h"

void range_map_add(struct range_map *map, struct range addresses, uint64_t value)
{
	if (addresses.start < addresses.end)
		vec_push(&map->ranges, (struct mapped_range){ .addresses = addresses, .value = value });
}

void range_map_finish(struct range_map *map)
{
	struct mapped_range *ranges = map->ranges.items;
	size_t kept = 0;

	sort_by_key(ranges, map->ranges.count, sizeof *ranges);
	for (size_t i = 0; i < map->ranges.count; i++) {
		const struct mapped_range *last = kept ? &ranges[kept - 1] : NULL;

		if (last && last->addresses.start == ranges[i].addresses.start &&
		    last->addresses.end >= ranges[i].addresses.end)
			continue;
		ranges[i].reach = MAX(last ? last->reach : 0, ranges[i].addresses.end);
		ranges[kept++] = ranges[i];
	}
	map->ranges.count = kept;
}

const struct mapped_range *range_map_find(const struct range_map *map, uint64_t address, uint64_t *limit)
{
	const struct mapped_range *ranges = map->ranges.items;
	size_t at = count_up_to(ranges, map->ranges.count, sizeof *ranges, address);

	if (limit && at < map->ranges.count)
		*limit = MIN(*limit, ranges[at].addresses.start);
	for (; at && ranges[at - 1].reach > address; at--) {
		if (ranges[at - 1].addresses.end <= address)
			continue;
		if (limit)
			*limit = MIN(*limit, ranges[at - 1].addresses.end);
		return &ranges[at - 1];
	}
	return NULL;
}

void range_map_deinit(struct range_map *map)
{
	vec_deinit(&map->ranges);
}
