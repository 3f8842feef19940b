#include "../unit.h"

#include <math.h>

#include "analysis/diff/change.h"

enum { TRIALS = 4000, MOST_RUNS = 40 };

static double uniform(uint64_t *seed)
{
	return (double)((random_next(seed) >> 11) + 1) / (double)BIT(53);
}

static double normal(uint64_t *seed)
{
	double radius = sqrt(-2 * log(uniform(seed)));

	return radius * cos(2 * M_PI * uniform(seed));
}

static uint64_t poisson(uint64_t *seed, double mean)
{
	uint64_t count = 0;

	if (mean > 100)
		return (uint64_t)lround(mean + sqrt(mean) * normal(seed));
	while ((mean += log(uniform(seed))) > 0)
		count++;
	return count;
}

/* A row's samples in each run of a side, beside those of other rows. */
struct made_side {
	uint32_t runs;
	uint64_t samples[MOST_RUNS];
	uint64_t others, period;
	const double *paces;
};

static struct change change_of(struct made_side old, struct made_side new, struct conditions conditions)
{
	const struct made_side *made[] = { &old, &new };
	struct run_cost items[2][MOST_RUNS];
	double totals[2][MOST_RUNS];
	struct side_runs sides[2];
	struct run_costs costs[2];

	for (int i = 0; i < 2; i++) {
		uint64_t period = MAX(made[i]->period, 1);

		sides[i] = (struct side_runs){ made[i]->runs, made[i]->paces, totals[i], .unevenness = 1 };
		costs[i] = (struct run_costs){ items[i], made[i]->runs };
		for (uint32_t run = 0; run < made[i]->runs; run++) {
			uint64_t own = made[i]->samples[run], all = own + made[i]->others;

			items[i][run] = (struct run_cost){ .run = run, .tally = { own, own * period } };
			totals[i][run] = (double)(all * period);
			tally_add(&sides[i].total, (struct tally){ all, all * period });
		}
	}
	conditions.risk = conditions.risk > 0 ? conditions.risk : FALSE_ALARMS;
	return change_of_costs((const struct side_runs *[]){ &sides[0], &sides[1] }, costs, conditions);
}

/* Runs whose logarithms have the standard deviation `spread`, beside sampling. */
static struct made_side drawn(uint64_t *seed, uint32_t runs, double mean, double spread)
{
	struct made_side side = { runs, .others = 1000 };

	for (uint32_t run = 0; run < runs; run++)
		side.samples[run] = poisson(seed, mean * exp(spread * normal(seed)));
	return side;
}

#define RUNS(...) \
	((struct made_side){ ARRAY_SIZE(((uint64_t[]){ __VA_ARGS__ })), { __VA_ARGS__ }, .others = 1000 })

static const struct conditions in_turns = { 0 };

static void the_quantiles_are_those_of_the_tables(UNUSED void **state)
{
	assert_float_equal(normal_quantile(0.05), 1.95996, 1e-4);
	assert_float_equal(normal_quantile(1e-9), 6.10941, 1e-4);
	assert_float_equal(student_quantile(1.95996, 8), 2.306, 0.01);
	assert_float_equal(student_quantile(2.57583, 4), 4.604, 0.2);
	assert_true(student_quantile(1.95996, 1) > 12.71);
}

static void one_run_shows_only_a_large_change_of_time(UNUSED void **state)
{
	struct change small = change_of(RUNS(1000), RUNS(1400), in_turns);

	assert_float_equal(small.percent, 40, 1e-4);
	assert_true(small.is_beyond_sampling && !small.is_significant);
	assert_true(change_of(RUNS(1000), RUNS(1700), in_turns).low > 0);
	assert_true(change_of(RUNS(1000), RUNS(1150), (struct conditions){ .counts_work = true }).low > 0);
}

static void costs_are_for_one_run(UNUSED void **state)
{
	struct change change = change_of(RUNS(990, 1010), RUNS(1000, 1020, 980, 1010, 990), in_turns);

	assert_true(change.percent == 0 && !change.is_significant);
	assert_float_equal(change.sides[1].mean, 1000, 1e-3);
}

static void one_side_may_be_empty(UNUSED void **state)
{
	struct change born = change_of(RUNS(0), RUNS(60), in_turns),
		      gone = change_of(RUNS(2), RUNS(0), in_turns);

	assert_true(isinf(born.percent) && change_is_regression(&born, 1000));
	assert_true(gone.percent == -100 && !gone.is_significant);
	assert_false(change_of(RUNS(0), RUNS(0), (struct conditions){ .of_shares = true }).is_significant);
	assert_true(change_of(RUNS(0, 0, 0, 0, 0), RUNS(20, 24, 18, 21, 19), in_turns).is_significant);
	assert_false(change_of(RUNS(0, 0, 0, 0, 0), RUNS(0, 300, 0, 280, 0), in_turns).is_significant);
}

static void a_disturbed_run_neither_feigns_a_rise_nor_hides_one(UNUSED void **state)
{
	struct change feigned = change_of(RUNS(1000, 1010, 990, 1005, 995), RUNS(1000, 3000, 990, 1010, 1000),
					  in_turns),
		      hidden = change_of(RUNS(1000, 1010, 3000, 990, 1000), RUNS(1300, 1310, 1290, 1300, 100),
					 in_turns);

	assert_true(feigned.percent == 0 && feigned.sides[0].disturbed == NO_RUN);
	assert_int_equal(feigned.sides[1].disturbed, 1);
	assert_float_equal(hidden.percent, 30, 1e-4);
	assert_true(hidden.low > 20);
}

static void runs_in_blocks_allow_for_drift(UNUSED void **state)
{
	struct made_side old = RUNS(9000, 9010, 8990, 9000, 9000), new = RUNS(9600, 9610, 9590, 9600, 9600);

	assert_true(change_of(old, new, in_turns).is_significant);
	assert_false(change_of(old, new, (struct conditions){ .is_in_blocks = true }).is_significant);
}

static void the_pace_of_the_machine_is_taken_out(UNUSED void **state)
{
	struct made_side old = RUNS(1000, 1500, 1100, 1400, 1000), new = RUNS(1950, 1300, 1430, 1300, 1820);

	assert_false(change_of(old, new, (struct conditions){ .risk = 0.005 }).is_significant);
	old.paces = (double[]){ 1, 1.5, 1.1, 1.4, 1 };
	new.paces = (double[]){ 1.5, 1, 1.1, 1, 1.4 };
	assert_true(change_of(old, new, (struct conditions){ .risk = 0.005 }).low > 0);

	/* The others got faster, and this row did not. */
	new = RUNS(1500, 1000, 1200, 1000, 1400);
	new.paces = (double[]){ 0.75, 0.5, 0.6, 0.5, 0.7 };
	assert_false(change_of(old, new, in_turns).is_significant);
}

static void about_one_interval_in_twenty_misses_the_truth(UNUSED void **state)
{
	static const struct {
		uint32_t old_runs, new_runs;
		double mean, spread, factor, least_missed;
	} cases[] = {
		{ 5, 5, 5000, 0.1, 1, 0.03 },	{ 5, 5, 5000, 0.1, 1.3, 0.03 },
		{ 20, 20, 5000, 0.2, 1, 0.03 }, { 4, 12, 5000, 0.05, 1, 0.03 },
		{ 5, 5, 30, 0, 1, 0.005 },	{ 3, 3, 5000, 0.1, 1, 0.005 },
		{ 2, 2, 5000, 0.1, 1, 0.001 },	{ 1, 1, 500, 0.1, 1, 0 },
		{ 1, 6, 5000, 0.1, 1, 0 },
	};
	uint64_t seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		double truth = 100 * (cases[i].factor - 1);
		unsigned missed = 0;

		for (unsigned trial = 0; trial < TRIALS; trial++) {
			struct made_side old =
				drawn(&seed, cases[i].old_runs, cases[i].mean, cases[i].spread);
			struct change change =
				change_of(old,
					  drawn(&seed, cases[i].new_runs, cases[i].mean * cases[i].factor,
						cases[i].spread),
					  in_turns);

			missed += change.low > truth || change.high < truth;
		}
		assert_in_range(missed, TRIALS * cases[i].least_missed, TRIALS * 0.06);
	}
}

/* As `compare` does it: at 5, 10, 20 and 40 runs, each with a quarter of the risk. */
static void looking_again_keeps_the_error_rate(UNUSED void **state)
{
	unsigned alarms = 0;
	uint64_t seed = 2;

	for (unsigned trial = 0; trial < TRIALS; trial++) {
		struct series series[2] = { 0 };
		bool has_alarmed = false;

		for (uint32_t run = 0, next_look = 5; run < MOST_RUNS; run++) {
			array_for_each (side, series, 2) {
				side->runs++;
				series_add(side,
					   (struct run_value){ run, .value = exp(0.05 * normal(&seed)) });
			}
			if (run + 1 < next_look)
				continue;
			next_look *= 2;
			has_alarmed |=
				change_of_figures(series, (struct conditions){ .risk = FALSE_ALARMS / 4 })
					.is_significant;
		}
		alarms += has_alarmed;
	}
	assert_in_range(alarms, TRIALS * 0.02, TRIALS * 0.055);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_quantiles_are_those_of_the_tables),
		cmocka_unit_test(one_run_shows_only_a_large_change_of_time),
		cmocka_unit_test(costs_are_for_one_run),
		cmocka_unit_test(one_side_may_be_empty),
		cmocka_unit_test(a_disturbed_run_neither_feigns_a_rise_nor_hides_one),
		cmocka_unit_test(runs_in_blocks_allow_for_drift),
		cmocka_unit_test(the_pace_of_the_machine_is_taken_out),
		cmocka_unit_test(about_one_interval_in_twenty_misses_the_truth),
		cmocka_unit_test(looking_again_keeps_the_error_rate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
