#include "analysis/diff/spread.h"

#include <math.h>

/* The normal quantile beyond which a run is disturbed: that of one in 500. */
#define DISTURBED_Z 3.09

/* Runs that agree better than this, in proportion, do not make a slight difference a disturbance. */
#define FINEST_SPREAD 0.01

enum { FEWEST_TO_LEAVE_ONE_OUT = 3 };

void series_add(struct series *series, struct run_value value)
{
	if (!series->added || value.value < series->least.value)
		series->least = value;
	if (!series->added || value.value > series->most.value)
		series->most = value;
	series->added++;
	series->sum += value.value;
	series->squares += value.value * value.value;
	series->samples += value.samples;
}

/* `left_out` may be NULL. */
static struct spread spread_without(const struct series *series, const struct run_value *left_out)
{
	struct run_value out = left_out ? *left_out : (struct run_value){ .run = NO_RUN };
	uint32_t runs = series->runs - (left_out != NULL);
	double mean = runs ? MAX(series->sum - out.value, 0) / runs : 0;
	struct spread spread = { runs, out.run, mean, .samples = series->samples - out.samples };

	if (runs > 1 && mean > 0) {
		double squares = (series->squares - out.value * out.value) / (mean * mean);

		spread.variance = MAX(squares - runs, 0) / (runs - 1);
	}
	return spread;
}

/* In proportion, so that half is as far as double. */
static double distance(const struct series *series, const struct run_value *one, const struct spread *others)
{
	return fabs(log((one->value + series->grain) / (others->mean + series->grain)));
}

/* A side without the run that is farthest from its others. */
struct suspicion {
	struct spread others;
	double distance;
};

static struct suspicion suspect(const struct series *series)
{
	if (series->runs < FEWEST_TO_LEAVE_ONE_OUT || series->sum <= 0)
		return (struct suspicion){ .others = spread_without(series, NULL) };
	/* A run without samples has no number here, and is told by `runs` alone. */
	struct run_value least =
		series->added < series->runs ? (struct run_value){ .run = NO_RUN } : series->least;
	struct suspicion low = { .others = spread_without(series, &least) },
			 high = { .others = spread_without(series, &series->most) };

	low.distance = distance(series, &least, &low.others);
	high.distance = distance(series, &series->most, &high.others);
	return low.distance > high.distance ? low : high;
}

void spreads_of(struct spread spreads[2], const struct series series[2])
{
	const struct suspicion suspicions[] = { suspect(&series[0]), suspect(&series[1]) };
	double squares = 0, freedom = 0;

	for (int i = 0; i < 2; i++) {
		const struct spread *others = &suspicions[i].others;

		if (others->mean > 0) {
			squares += others->variance * (others->runs - 1);
			freedom += others->runs - 1;
		}
	}
	double between = freedom > 0 ? student_quantile(DISTURBED_Z, freedom) * sqrt(squares / freedom) : 0;

	for (int i = 0; i < 2; i++) {
		struct spread others = suspicions[i].others;
		double sampling = series[i].grain > 0 ? series[i].grain / (others.mean + series[i].grain) : 0;
		double reach = MAX(between, DISTURBED_Z * MAX(sqrt(sampling), FINEST_SPREAD)) *
			       sqrt(1 + 1.0 / MAX(others.runs, 1));

		if (suspicions[i].distance <= reach) {
			spreads[i] = spread_without(&series[i], NULL);
			continue;
		}
		/*
		 * A run also stands out where the others agree by chance, and to leave it out would make too
		 * much of that. So one that only just stands out keeps its part of the variance, and loses it
		 * further out.
		 */
		others.variance += reach * reach / series[i].runs * pow(reach / suspicions[i].distance, 3);
		spreads[i] = others;
	}
}

/* Newton's method on the logarithm of the tail, which is nearly a parabola. */
double normal_quantile(double risk)
{
	double z = sqrt(-2 * log(risk));

	for (int step = 0; step < 3; step++) {
		double tail = erfc(z * M_SQRT1_2), slope = M_2_SQRTPI * M_SQRT1_2 * exp(-z * z / 2);

		z += log(tail / risk) * tail / slope;
	}
	return z;
}

/* The inverse of Mickey's normalising transformation. From four degrees on it is within 5% up to z = 3. */
double student_quantile(double z, double degrees_of_freedom)
{
	return sqrt(degrees_of_freedom * expm1(z * z / (degrees_of_freedom - 0.5)));
}
