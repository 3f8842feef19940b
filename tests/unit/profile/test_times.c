#include "../unit.h"

#include "profile/times.h"

enum { START = 1000 * 1000 * 1000, STRETCHES = 3000, SUBJECTS = 600 };

static void add(struct time_table *table, uint32_t subject, uint64_t time, uint64_t length)
{
	const struct event event = { .sample_type = SAMPLE_TIME, .is_wall = length };
	const struct located_sample located = { .sample = { .event = &event, .time = time } };

	time_table_add(table, subject, 1, &located, length ? length : 1);
}

static void stretches_are_cut_alike_in_any_order_and_lose_nothing(UNUSED void **state)
{
	const uint32_t subjects[] = { 0, 1, 2 };
	uint64_t seed = 1, ends[STRETCHES + 1] = { START }, period = 0, samples = 0;
	struct time_table whole, halves[2];

	time_table_init(&whole, false);
	array_for_each (half, halves, 2)
		time_table_init(half, false);
	for (size_t i = 0; i < STRETCHES; i++) {
		ends[i + 1] = ends[i] + 1 + random_next(&seed) % (i % 100 ? 50000 : 90000000);
		add(&whole, i % 3, ends[i], ends[i + 1] - ends[i]);
	}
	for (size_t i = STRETCHES; i--;)
		add(&halves[i < STRETCHES / 10], i % 3, ends[i], ends[i + 1] - ends[i]);
	time_table_merge(&halves[1], &halves[0], subjects);

	assert_in_range(time_table_slices(&whole), MOST_SLICES / 5, MOST_SLICES);
	assert_int_equal(halves[1].moments.count, whole.moments.count);
	table_for_each (const struct moment, moment, &whole.moments) {
		assert_memory_equal(table_find(&halves[1].moments, &moment->key), moment, sizeof *moment);
		assert_true(moment->period <= MAX(moment->key.span, 1) * whole.quantum);
		period += moment->period;
		samples += moment->samples;
	}
	assert_int_equal(period, ends[STRETCHES] - START);
	assert_int_equal(samples, STRETCHES);
	time_table_deinit(&whole);
	array_for_each (half, halves, 2)
		time_table_deinit(half);
}

static void slices_are_joined_when_there_are_too_many_moments(UNUSED void **state)
{
	struct time_table table;

	time_table_init(&table, false);
	uint64_t finest = table.quantum;
	for (uint64_t slice = 0; slice < MOST_SLICES; slice++)
		for (uint32_t subject = 0; subject < SUBJECTS; subject++)
			add(&table, subject, START + slice * finest, 0);
	assert_int_equal(table.quantum, 2 * finest);
	assert_int_equal(table.moments.count, SUBJECTS * MOST_SLICES / 2);
	time_table_deinit(&table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stretches_are_cut_alike_in_any_order_and_lose_nothing),
		cmocka_unit_test(slices_are_joined_when_there_are_too_many_moments),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
