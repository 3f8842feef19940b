#include "../unit.h"

#include "analysis/diff/align.h"
#include "analysis/diff/line_map.h"

/* Edits one token in fifty, and returns the part of the untouched ones that found an equal partner. */
static double align_after_edits(uint32_t count, uint32_t kinds, uint64_t seed)
{
	struct align_token *old = xcalloc(count, sizeof *old), *new = xcalloc(2 * count, sizeof *new);
	uint32_t *partners = xcalloc(2 * count, sizeof *partners);
	uint32_t new_count = 0, kept = 0, found = 0, next_old = 0;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t fate = random_next(&seed) % 100;

		old[i] = (struct align_token){ random_next(&seed) % kinds, random_next(&seed) % 3 };
		if (fate == 0)
			new[new_count++] = (struct align_token){ kinds, 0 };
		if (fate != 1)
			new[new_count++] = old[i];
		kept += fate != 1;
	}
	align_tokens((struct align_tokens){ old, count }, (struct align_tokens){ new, new_count }, partners);
	for (uint32_t i = 0; i < new_count; i++) {
		if (partners[i] == UNALIGNED)
			continue;
		assert_in_range(partners[i], next_old, count - 1);
		assert_int_equal(old[partners[i]].kind, new[i].kind);
		next_old = partners[i] + 1;
		found += tokens_equal(old[partners[i]], new[i]);
	}
	free(old);
	free(new);
	free(partners);
	return (double)found / kept;
}

static void short_sequences_lose_nothing(UNUSED void **state)
{
	for (uint64_t seed = 1; seed <= 30; seed++)
		assert_true(align_after_edits(300, 8, seed) == 1);
}

static void long_sequences_lose_little(UNUSED void **state)
{
	assert_true(align_after_edits(30000, 20, 1) > 0.995);
	assert_true(align_after_edits(3000, 1, 1) > 0.9); /* with nothing to anchor on */
}

static uint32_t old_line(struct line_map *map, uint32_t new)
{
	struct line line = line_map_line(map, (struct line){ "new/a.c", new });

	if (line.path)
		assert_string_equal(line.path, "old/a.c");
	return line.number;
}

static void lines_follow_their_shifts(UNUSED void **state)
{
	/*
	 * Line 12 is new, 14 was rewritten, and one stray vote is for 15. The function at 30 was moved to the
	 * top.
	 */
	static const struct {
		uint32_t old, new, weight;
	} votes[] = {
		{ 10, 10, 8 }, { 11, 11, 8 }, { 12, 13, 8 }, { 14, 15, 2 }, { 40, 15, 4 }, { 15, 16, 8 }
	};
	struct line_map map;

	line_map_init(&map);
	for (uint32_t line = 10; line <= 15; line++)
		line_map_add_old(&map, (struct line){ "old/a.c", line });
	for (size_t i = 0; i < ARRAY_SIZE(votes); i++)
		line_map_vote(&map, (struct line){ "old/a.c", votes[i].old },
			      (struct line){ "new/a.c", votes[i].new }, votes[i].weight);
	line_map_declare(&map, (struct line){ "old/a.c", 30 }, (struct line){ "new/a.c", 2 });
	line_map_declare(&map, (struct line){ "old/a.c", 9 }, (struct line){ "new/a.c", 9 });
	line_map_settle(&map);
	assert_int_equal(old_line(&map, 2), 30);
	assert_int_equal(old_line(&map, 11), 11);
	assert_int_equal(old_line(&map, 12), 0);
	assert_int_equal(old_line(&map, 13), 12);
	assert_int_equal(old_line(&map, 14), 13);
	assert_int_equal(old_line(&map, 15), 14);
	assert_int_equal(line_map_line(&map, (struct line){ "b.c", 7 }).number, 7);
	line_map_deinit(&map);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(short_sequences_lose_nothing),
		cmocka_unit_test(long_sequences_lose_little),
		cmocka_unit_test(lines_follow_their_shifts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
