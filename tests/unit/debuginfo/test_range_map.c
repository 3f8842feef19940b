#include "../unit.h"

#include "debuginfo/range_map.h"

enum { RANGES = 10, ADDRESSES = 80 };

/* The start of the covering range that starts last, or -1. */
static int64_t latest_start(const struct range *ranges, uint64_t address)
{
	int64_t latest = -1;

	for (size_t i = 0; i < RANGES; i++)
		if (range_contains(ranges[i], address))
			latest = MAX(latest, (int64_t)ranges[i].start);
	return latest;
}

static void test_agrees_with_a_plain_search(UNUSED void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 200; round++) {
		struct range ranges[RANGES];
		struct range_map map = { 0 };

		for (size_t i = 0; i < RANGES; i++) {
			ranges[i].start = random_next(&seed) % 50;
			ranges[i].end = ranges[i].start + random_next(&seed) % 20;
			range_map_add(&map, ranges[i], i);
		}
		range_map_finish(&map);
		for (uint64_t address = 0; address < ADDRESSES; address++) {
			uint64_t limit = ADDRESSES;
			const struct mapped_range *found = range_map_find(&map, address, &limit);

			assert_int_equal(found ? (int64_t)ranges[found->value].start : -1,
					 latest_start(ranges, address));
			assert_true(limit > address);
			assert_ptr_equal(range_map_find(&map, limit - 1, NULL), found);
		}
		range_map_deinit(&map);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_agrees_with_a_plain_search) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
