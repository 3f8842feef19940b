#include "analysis/diff/change.h"

#include <math.h>

/* With fewer runs on a side, their spread says so little that the allowance for one run may be the less. */
enum { ENOUGH_RUNS = 4 };

/* Beside that allowance, a spread is trusted as if it had so many more degrees of freedom. */
enum { FREEDOM_OF_ALLOWANCE = 4 };

#define WIDEST 12.0 /* the logarithm of a ratio that is as good as infinite */

/* A row that changed beside the others must also have changed in itself, with 90% confidence. */
#define WEAK_Z 1.2816

/* How far equal costs may differ for reasons that the runs do not show. */
struct allowance {
	double own; /* as a factor, for a row beside the others */
	double common; /* as a factor, for all of them together */
	double of_total; /* and by this part of the total, as an interrupt or a burst of faults costs */
};

static const struct allowances {
	struct allowance one_run, blocks;
} allowances_for_time = { { 1.5, 2.2, 0.01 }, { 1.1, 1.2, 0.003 } },
  allowances_for_work = { { 1.05, 1.05, 0 }, { 1, 1, 0 } };

/* What a run's cost is taken as. */
enum scale { AS_RECORDED, AT_EVEN_PACE, AS_SHARE };

/* A cost as so many independent samples of one size. */
struct count {
	double samples, unit;
};

struct estimate {
	struct spread sides[2];
	struct count counts[2];
	double all_samples; /* in a side's total, on average */
	double lowest_ratio, highest_ratio; /* of the units, by what was lost */
};

/* Which interval of an estimate is wanted. */
struct confidence {
	double z;
	bool is_common; /* the allowance is that for all rows together */
	double part; /* of the allowance */
};

struct interval {
	double low, high;
};

static const struct allowances *allowances_of(struct conditions conditions)
{
	return conditions.counts_work ? &allowances_for_work : &allowances_for_time;
}

static double square(double number)
{
	return number * number;
}

/* The width in Wilson's formula that gives an interval of this half width in the logarithm of the ratio. */
static double width_of(double logarithm)
{
	return 2 * sinh(MIN(logarithm, WIDEST) / 2);
}

static double allowed_width(const struct allowance *allowance, struct confidence confidence)
{
	return width_of(confidence.part * log(confidence.is_common ? allowance->common : allowance->own));
}

/* The width of an interval, as above, and the allowance that it holds. */
struct reach {
	double squared;
	const struct allowance *allowance; /* may be NULL */
};

/* By Welch's t. `sampling` is the variance that the logarithm would have if runs did not differ. */
static struct reach reach_of(const struct spread sides[2], double sampling, struct conditions conditions,
			     struct confidence confidence)
{
	const struct allowances *allowances = allowances_of(conditions);
	uint32_t fewest = MIN(sides[0].runs, sides[1].runs);
	double variance = 0, spread_of_variance = 0;

	for (int i = 0; i < 2; i++) {
		double own = sides[i].runs > 1 ? sides[i].variance / sides[i].runs : sides[!i].variance;

		variance += own;
		spread_of_variance += square(own) / MAX(sides[i].runs - 1.0, 1);
	}
	double freedom = variance > 0 ? square(variance) / spread_of_variance : 1;
	double least = square(confidence.z) * sampling, deviation = sqrt(variance);
	double lone_width =
		width_of(student_quantile(confidence.z, freedom + FREEDOM_OF_ALLOWANCE) * deviation);
	struct reach lone = { MAX(least, square(lone_width)) +
				      square(allowed_width(&allowances->one_run, confidence)),
			      &allowances->one_run };
	if (fewest < 2)
		return lone;

	double width = width_of(student_quantile(confidence.z, freedom) * deviation);
	struct reach measured = { .squared = MAX(least, square(width)) };
	if (conditions.is_in_blocks) {
		measured.allowance = &allowances->blocks;
		measured.squared += square(allowed_width(measured.allowance, confidence));
	}
	return fewest < ENOUGH_RUNS && lone.squared < measured.squared ? lone : measured;
}

static double divisor_of(const struct side_runs *side, enum scale scale, uint32_t run)
{
	return scale == AS_SHARE ? side->totals[run] : scale == AT_EVEN_PACE ? side->paces[run] : 1;
}

static double samples_in(const struct side_runs *side, struct tally tally)
{
	return side->grain > 0 ? (double)tally.period / side->grain : (double)tally.samples;
}

/* What a sample of the row, or failing that of the side, adds to a run's value. */
static double grain_of(const struct side_runs *side, struct tally own, enum scale scale)
{
	struct tally typical = own.period ? own : side->total;

	if (!typical.period)
		return 0;
	return (double)typical.period / samples_in(side, typical) * side->unevenness /
	       (scale == AS_SHARE ? (double)side->total.period / side->count : 1);
}

static struct estimate estimate_of(const struct side_runs *const sides[2], const struct run_costs costs[2],
				   enum scale scale)
{
	struct estimate estimate = { 0 };
	struct series series[2];
	struct tally own[2];

	for (int i = 0; i < 2; i++) {
		own[i] = run_costs_sum(costs[i]);
		series[i] = (struct series){ sides[i]->count, .grain = grain_of(sides[i], own[i], scale) };
		array_for_each (cost, costs[i].items, costs[i].count)
			if (cost->tally.period)
				series_add(&series[i],
					   (struct run_value){ cost->run,
							       (double)cost->tally.period /
								       divisor_of(sides[i], scale, cost->run),
							       samples_in(sides[i], cost->tally) });
	}
	spreads_of(estimate.sides, series);
	for (int i = 0; i < 2; i++) {
		const struct spread *kept = &estimate.sides[i];
		double all = samples_in(sides[i], sides[i]->total);
		double samples = kept->samples / sides[i]->unevenness;

		/* A share varies less than a count, by the part of the total that it is. */
		if (scale == AS_SHARE)
			samples *= all / (all - fmin(samples_in(sides[i], own[i]), all) + 1);
		estimate.counts[i] = samples > 0 ? (struct count){ samples, kept->mean / samples }
						 : (struct count){ 0, series[i].grain / MAX(kept->runs, 1) };
		estimate.all_samples += all / sides[i]->unevenness / 2;
	}
	double old_unit = estimate.counts[0].unit, new_unit = estimate.counts[1].unit;
	double ratio = old_unit > 0 && new_unit > 0 ? new_unit / old_unit : 1;
	/* Losses that fall on all rows alike leave the shares as they are. */
	estimate.lowest_ratio = ratio / (scale == AS_SHARE ? 1 : 1 + sides[0]->lost);
	estimate.highest_ratio = ratio * (scale == AS_SHARE ? 1 : 1 + sides[1]->lost);
	return estimate;
}

/* The change that makes `part` of all samples the new side's. */
static double percent_at(double part, double unit_ratio)
{
	return part < 1 ? 100 * (unit_ratio * part / (1 - part) - 1) : INFINITY;
}

static double surprise(double seen, double expected)
{
	return seen > 0 ? seen * log(seen / expected) : 0;
}

/* Whether equal costs seldom divide their samples so. Wilson's interval is too sure of a handful. */
static bool is_beyond_sampling(const struct estimate *estimate, double unit_ratio, double z)
{
	double before = estimate->counts[0].samples, after = estimate->counts[1].samples;
	double even = (before + after) / (1 + unit_ratio);

	return 2 * (surprise(after, even) + surprise(before, even * unit_ratio)) > square(z);
}

/*
 * Given the sum of two Poisson counts, the new one's part is binomial. Wilson's interval for that part, made
 * as much wider as the runs and the allowance demand, is turned into one for the ratio of the costs.
 */
static struct interval interval_of(const struct estimate *estimate, struct conditions conditions,
				   struct confidence confidence)
{
	double before = estimate->counts[0].samples, after = estimate->counts[1].samples,
	       all = before + after;
	double sampling = (before > 0 ? 1 / before : 0) + (after > 0 ? 1 / after : 0);
	struct reach reach = reach_of(estimate->sides, sampling, conditions, confidence);
	double stray =
		reach.allowance ? confidence.part * reach.allowance->of_total * estimate->all_samples : 0;
	double z2 = reach.squared / sampling + square(stray) / all;
	double middle = (after + z2 / 2) / (all + z2),
	       half = sqrt(z2 * (before * after / all + z2 / 4)) / (all + z2);
	struct interval interval = {
		after > 0 ? percent_at(middle - half, estimate->lowest_ratio) : -100,
		before > 0 ? percent_at(middle + half, estimate->highest_ratio) : INFINITY,
	};

	if (interval.low > 0 && !is_beyond_sampling(estimate, estimate->lowest_ratio, confidence.z))
		interval.low = 0;
	if (interval.high < 0 && !is_beyond_sampling(estimate, estimate->highest_ratio, confidence.z))
		interval.high = 0;
	return interval;
}

/*
 * A machine that is slower slows the other functions too. So a cost that rose beside theirs, and in itself as
 * far as a weak test shows, has risen; and likewise one that fell. This only ever moves the end nearer to
 * zero.
 */
static void narrow_by_pace(struct change *change, const struct estimate *recorded,
			   const struct estimate *paced, struct conditions conditions, double z)
{
	struct interval beside = interval_of(paced, conditions, (struct confidence){ z, .part = 1 }),
			itself =
				interval_of(recorded, conditions, (struct confidence){ WEAK_Z, .part = 0.5 });

	if (beside.low > 0 && itself.low > 0)
		change->low = MAX(change->low, MIN(beside.low, itself.low));
	if (beside.high < 0 && itself.high < 0)
		change->high = MIN(change->high, MAX(beside.high, itself.high));
}

static struct change finished(struct change change)
{
	/* What rounding leaves of equal costs is no change. */
	if (fabs(change.percent) < 1e-9)
		change.percent = 0;
	change.is_significant = change.low > 0 || change.high < 0;
	return change;
}

struct change change_of_costs(const struct side_runs *const sides[2], const struct run_costs costs[2],
			      struct conditions conditions)
{
	struct estimate estimate = estimate_of(sides, costs, conditions.of_shares ? AS_SHARE : AS_RECORDED);
	double after = estimate.counts[1].samples, all = estimate.counts[0].samples + after;
	struct change change = { .low = -100,
				 .high = INFINITY,
				 .sides = { estimate.sides[0], estimate.sides[1] } };

	if (all <= 0)
		return change;
	bool has_pace = sides[0]->paces && sides[1]->paces && !conditions.of_shares;
	struct confidence confidence = { normal_quantile(conditions.risk), has_pace, 1 };
	double unit_ratio = estimate.lowest_ratio * (conditions.of_shares ? 1 : 1 + sides[0]->lost);

	/* A row that grows by some factor grows its total too, and so its share by less. */
	if (conditions.of_shares)
		confidence.part = 1 - (estimate.sides[0].mean + estimate.sides[1].mean) / 2;
	struct interval interval = interval_of(&estimate, conditions, confidence);
	change.percent = percent_at(after / all, unit_ratio);
	change.low = interval.low;
	change.high = interval.high;
	change.least = percent_at(after / all, estimate.lowest_ratio);
	change.most = percent_at(after / all, estimate.highest_ratio);
	change.is_beyond_sampling = is_beyond_sampling(&estimate, unit_ratio, confidence.z);
	if (has_pace && change.is_beyond_sampling) {
		struct estimate paced = estimate_of(sides, costs, AT_EVEN_PACE);

		if (paced.counts[0].samples + paced.counts[1].samples > 0)
			narrow_by_pace(&change, &estimate, &paced, conditions, confidence.z);
	}
	return finished(change);
}

struct change change_of_figures(const struct series series[2], struct conditions conditions)
{
	struct change change = { .is_beyond_sampling = true };

	spreads_of(change.sides, series);

	struct confidence confidence = { normal_quantile(conditions.risk), true,
					 conditions.has_waiting ? 2 : 1 };
	double ratio = change.sides[1].mean / change.sides[0].mean;
	double factor = exp(2 * asinh(sqrt(reach_of(change.sides, 0, conditions, confidence).squared) / 2));

	change.percent = change.least = change.most = 100 * (ratio - 1);
	change.low = 100 * (ratio / factor - 1);
	change.high = 100 * (ratio * factor - 1);
	return finished(change);
}
