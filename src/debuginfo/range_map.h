/* Finds the range that covers an address, among ranges that may overlap. A zeroed map is empty. */
#pragma once

#include "base/vec.h"

struct range_map {
	VEC(struct mapped_range {
		struct range addresses;
		uint64_t reach; /* the greatest end of this range and all before it */
		uint64_t value;
	}) ranges;
};

void range_map_add(struct range_map *map, struct range addresses, uint64_t value);

/* Call it when all are added. Of equal ranges, as linkers leave for merged functions, the first stays. */
void range_map_finish(struct range_map *map);

/*
 * Of the ranges that cover `address`, the one that starts last; or NULL. The answer is the same for all
 * addresses from there up to `*limit`, which is only ever lowered. `limit` may be NULL.
 */
const struct mapped_range *range_map_find(const struct range_map *map, uint64_t address, uint64_t *limit);

void range_map_deinit(struct range_map *map);
