#include "../unit.h"

#include "profile/decay.h"

enum { PERIOD = 1000, FILTERED_OUT = 16 };

/* One sample at each of `count` places from `first` on, each with a stack, a branch and a run. */
static struct profile profile_of(uint64_t first, size_t count)
{
	struct profile profile = {
		.events = xcalloc(1, sizeof *profile.events),
		.hits = xcalloc(count, sizeof *profile.hits),
		.edges = xcalloc(count, sizeof *profile.edges),
		.runs = xcalloc(count, sizeof *profile.runs),
		.event_count = 1,
		.hit_count = count,
		.edge_count = count,
		.run_count = count,
	};

	for (size_t i = 0; i < count; i++) {
		struct code_address ip = { .offset = first + i, .module = 1 };
		struct stack stack = { 1, arena_copy(&profile.arena, &ip, sizeof ip), NULL };

		profile.hits[i] =
			(struct hit){ { ip, .stack = arena_copy(&profile.arena, &stack, sizeof stack) },
				      { 1, PERIOD },
				      .weight = 3 };
		profile.edges[i] = (struct edge){ { .from = ip, .to = ip }, 8 };
		profile.runs[i] = (struct run){ { .last = ip }, .count = 8, .timed_count = 8, .cycles = 40 };
	}
	*profile.events = (struct event_profile){ { count, count * PERIOD },
						  .weight = 3 * count,
						  .branches = 8 * count };
	return profile;
}

static void advance(struct decay *decay, struct profile *profile, uint64_t first, size_t count)
{
	struct profile fresh = profile_of(first, count);

	decay_advance(decay, profile, &fresh);
}

static void assert_adds_up(const struct profile *profile)
{
	struct event_profile sum = { 0 };

	for (size_t i = 0; i < profile->hit_count; i++) {
		const struct hit *hit = &profile->hits[i];

		assert_int_equal(hit->tally.period, hit->tally.samples * PERIOD);
		assert_int_equal(hit->key.stack->frames->offset, hit->key.ip.offset);
		tally_add(&sum.total, hit->tally);
		sum.weight += hit->weight;
	}
	for (size_t i = 0; i < profile->edge_count; i++)
		sum.branches += profile->edges[i].count;
	for (size_t i = 0; i < profile->run_count; i++)
		assert_int_equal(profile->runs[i].cycles, 5 * profile->runs[i].timed_count);
	assert_memory_equal(&sum.total, &profile->events->total, sizeof sum.total);
	assert_int_equal(sum.weight, profile->events->weight);
	assert_int_equal(sum.branches, profile->events->branches);
}

static void size_levels_off_although_every_place_is_new(UNUSED void **state)
{
	struct decay decay = { .kept = 7.0 / 8 };
	struct profile profile = { 0 };

	for (uint64_t interval = 0; interval < 200; interval++) {
		advance(&decay, &profile, interval * 40, 40);
		assert_adds_up(&profile);
		assert_in_range(profile.hit_count, interval < 50 ? 40 : 310, 330);
		assert_in_range(profile.edge_count, 40, 8 * 330);
	}
	profile_deinit(&profile);
}

static void neighbours_fade_evenly_and_to_nothing(UNUSED void **state)
{
	struct decay decay = { .kept = 7.0 / 8 };
	struct profile profile = { 0 };
	size_t in_first_half = 0;

	advance(&decay, &profile, 0, 128);
	advance(&decay, &profile, 0, 0);
	for (size_t i = 0; i < profile.hit_count; i++)
		in_first_half += profile.hits[i].key.ip.offset < 64;
	assert_int_equal(in_first_half, 56);
	assert_int_equal(profile.hit_count, 112);
	for (int interval = 0; interval < 100; interval++)
		advance(&decay, &profile, 0, 0);
	assert_adds_up(&profile);
	assert_int_equal(profile.hit_count + profile.edge_count + profile.run_count, 0);
	profile_deinit(&profile);
}

static void what_the_filters_left_out_fades_in_the_total_too(UNUSED void **state)
{
	struct decay decay = { .kept = 0.5 };
	struct profile profile = profile_of(0, 8);

	profile.events->total.samples += FILTERED_OUT;
	advance(&decay, &profile, 0, 8);
	assert_int_equal(profile.hit_count, 8);
	assert_int_equal(profile.events->total.samples, 4 + 8 + FILTERED_OUT / 2);
	profile_deinit(&profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(size_levels_off_although_every_place_is_new),
		cmocka_unit_test(neighbours_fade_evenly_and_to_nothing),
		cmocka_unit_test(what_the_filters_left_out_fades_in_the_total_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
