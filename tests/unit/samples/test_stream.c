#include "made_source.h"

#include "profile/fields.h"

static const struct made_sample samples[] = {
	{ 0x10, 100, 1, 7 }, { 0x10, 190, 2, 7 },  { 0x10, 200, 4, 8 },
	{ 0x10, 310, 8, 7 }, { 0x20, 320, 16, 7 },
};

/* The period of the one hit at `ip` that has this value. */
static uint64_t period_of(const struct profile *profile, uint64_t ip, const struct profile_field *field,
			  uint64_t value)
{
	uint64_t period = 0;

	for (const struct hit *hit = profile->hits; hit < profile->hits + profile->hit_count; hit++) {
		if (hit->key.ip.offset != ip ||
		    *spec_value(&profile->spec, hit->key.context.values, field) != value)
			continue;
		assert_int_equal(period, 0);
		period = hit->tally.period;
	}
	return period;
}

static void test_nothing_is_kept_unasked(UNUSED void **state)
{
	struct made_source *made = made_source_create(samples, ARRAY_SIZE(samples), NULL);

	made_source_count(made, (struct count_request){ .spec = &(struct profile_spec){ 0 } });
	assert_int_equal(made->profile.hit_count, 2);
	assert_int_equal(period_of(&made->profile, 0x10, &field_task, 0), 15);
	assert_int_equal(period_of(&made->profile, 0x20, &field_task, 0), 16);
	made_source_destroy(made);
}

static void test_a_field_that_is_made_at_run_time_splits_hits(UNUSED void **state)
{
	const struct profile_field slice = { FIELD_OF(sample.time, SAMPLE_TIME), .quantum = 100 };
	struct made_source *made = made_source_create(samples, ARRAY_SIZE(samples), NULL);
	struct profile_spec spec = { 0 };

	spec_add_field(&spec, &field_task);
	spec_add_field(&spec, &slice);
	spec_add_field(&spec, &slice);
	assert_int_equal(spec.value_words, 2);
	made_source_count(made, (struct count_request){ .spec = &spec });
	assert_int_equal(made->profile.hit_count, 4);
	assert_int_equal(period_of(&made->profile, 0x10, &slice, 100), 3);
	assert_int_equal(period_of(&made->profile, 0x10, &slice, 200), 4);
	assert_int_equal(period_of(&made->profile, 0x10, &slice, 300), 8);
	for (const struct hit *hit = made->profile.hits; hit < made->profile.hits + 4; hit++)
		assert_int_equal(profile_task(&made->profile, &hit->key.context).tid,
				 hit->tally.period == 4 ? 8 : 7);
	spec_deinit(&spec);
	made_source_destroy(made);
}

static void test_a_spec_covers_only_what_it_keeps(UNUSED void **state)
{
	const struct profile_field fine = { FIELD_OF(sample.time, SAMPLE_TIME), .quantum = 1 },
				   coarse = { FIELD_OF(sample.time, SAMPLE_TIME), .quantum = 9 };
	struct profile_spec kept = { .keep = KEEP_EDGES }, asked = { 0 };

	spec_add_field(&kept, &fine);
	assert_true(spec_covers(&kept, &asked));
	assert_false(spec_covers(&asked, &(struct profile_spec){ .keep = KEEP_EDGES }));
	spec_add_field(&asked, &coarse);
	assert_false(spec_covers(&kept, &asked));
	spec_add(&kept, &asked);
	assert_true(spec_covers(&kept, &asked));
	spec_deinit(&kept);
	spec_deinit(&asked);
}

static void add_period(void *context, UNUSED unsigned worker, struct located_sample *located)
{
	*(uint64_t *)context += located->readings.items[0].period;
}

static void test_a_filtered_task_reaches_no_observer_and_stays_in_the_total(UNUSED void **state)
{
	struct made_source *made = made_source_create(samples, ARRAY_SIZE(samples), "7");
	uint64_t seen = 0;

	made_source_count(made, (struct count_request){ &(struct profile_spec){ 0 },
							.observers = { &(struct sample_consumer){
								&seen, .take = add_period } } });
	assert_int_equal(seen, 27);
	assert_int_equal(period_of(&made->profile, 0x10, &field_task, 0), 11);
	assert_int_equal(made->profile.events[0].total.period, 31);
	made_source_destroy(made);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_nothing_is_kept_unasked),
		cmocka_unit_test(test_a_field_that_is_made_at_run_time_splits_hits),
		cmocka_unit_test(test_a_spec_covers_only_what_it_keeps),
		cmocka_unit_test(test_a_filtered_task_reaches_no_observer_and_stays_in_the_total),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
