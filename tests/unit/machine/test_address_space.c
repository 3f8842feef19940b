#include "../unit.h"
#include "machine/address_space.h"

enum { ADDRESSES = 96, STAMPS = 60, FORK_STAMP = 25 };

/* The module at each address after each stamp, kept the plain way. */
struct model {
	uint32_t modules[STAMPS][ADDRESSES];
};

static void map_something(struct address_space *space, struct model *model, uint64_t stamp, uint32_t module,
			  uint64_t *seed, struct arena *arena)
{
	uint64_t start = random_next(seed) % ADDRESSES, end = start + random_next(seed) % 20;
	struct mapping mapping = { { start, MIN(end, ADDRESSES) }, .offset = start, .module = module };

	space_add(space, &mapping, stamp, arena);
	for (uint64_t later = stamp; later < STAMPS; later++)
		for (uint64_t address = start; address < mapping.addresses.end; address++)
			model->modules[later][address] = module;
}

/* Every answer is right, and right at the corners of what it claims to hold for. */
static void check(const struct address_space *space, const struct model *model, uint64_t first_stamp)
{
	for (uint64_t stamp = first_stamp; stamp < STAMPS; stamp++) {
		for (uint64_t address = 0; address < ADDRESSES; address++) {
			struct space_answer answer = space_find(space, address, stamp);
			uint32_t module = answer.mapping ? answer.mapping->module : 0;

			assert_int_equal(module, model->modules[stamp][address]);
			assert_true(!module || answer.mapping->offset == answer.mapping->addresses.start);
			assert_true(range_contains(answer.addresses, address) &&
				    range_contains(answer.stamps, stamp));
			assert_int_equal(module, model->modules[MAX(answer.stamps.start, first_stamp)]
							       [answer.addresses.start]);
			assert_int_equal(module, model->modules[MIN(answer.stamps.end, STAMPS) - 1]
							       [MIN(answer.addresses.end, ADDRESSES) - 1]);
		}
	}
}

static void check_copy(const struct address_space *space, const struct model *model, uint64_t horizon)
{
	struct arena arena = { 0 };
	struct address_space copy = space_copy_since(space, horizon, &arena);

	assert_null(copy.parent);
	check(&copy, model, horizon);
	arena_deinit(&arena);
}

static void overlapping_mappings_and_a_fork_match_a_model(UNUSED void **state)
{
	for (uint64_t trial = 0; trial < 20; trial++) {
		struct address_space parent = { 0 }, child = { 0 };
		struct model of_parent = { 0 }, of_child = { 0 };
		struct arena arena = { 0 };
		uint64_t seed = trial;

		for (uint32_t stamp = 1; stamp < STAMPS; stamp++) {
			map_something(&parent, &of_parent, stamp, stamp, &seed, &arena);
			if (stamp == FORK_STAMP) {
				of_child = of_parent;
				child = space_fork(&parent, stamp, &arena);
			}
			if (stamp > FORK_STAMP && stamp % 4 == 0)
				map_something(&child, &of_child, stamp, STAMPS + stamp, &seed, &arena);
		}
		check(&parent, &of_parent, 0);
		check(&child, &of_child, FORK_STAMP);
		check_copy(&parent, &of_parent, 2 * trial);
		check_copy(&child, &of_child, FORK_STAMP + trial);
		arena_deinit(&arena);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(overlapping_mappings_and_a_fork_match_a_model) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
