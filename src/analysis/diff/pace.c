#include "analysis/diff/pace.h"

#include <math.h>

#include "analysis/diff/identity.h"
#include "profile/fields.h"

enum { FEWEST_SAMPLES_A_RUN = 40, MOST_WITNESSES = 64 };

/*
 * The machine is not to blame for what a quarter of the functions were spared. The pace may be this many
 * times theirs, since a busy machine does not slow all code alike.
 */
#define MOST_BEYOND_QUARTILE 1.15

/* A function that shows the pace, or all the small ones together. */
struct witness {
	uint32_t function;
	double weight; /* its samples in a run, on the side that has fewest */
	double usual; /* its median period in the baseline's runs */
	double ratio; /* to that, in the run at hand */
	double **periods; /* by side and run */
};

struct pace_search {
	struct comparison *comparison;
	const struct event_match *match;
	struct run_costs **costs; /* by side and function */
	size_t function_count;
	VEC(struct witness) witnesses;
	struct arena arena;
};

static void list_costs(struct pace_search *search, uint32_t side, struct run_cost_list *list,
		       struct table *functions, struct names *known)
{
	const struct side *own = &search->comparison->sides[side];
	struct identity identity = { search->comparison, .side = side };
	struct resolved_address last = { 0 };
	uint32_t function = 0;
	size_t count;
	const struct ordered *hits = side_hits_of(own, search->match->events[side], &count);

	array_for_each (each, hits, count) {
		const struct hit *hit = &own->profile->hits[each->index];
		struct code_location location = { hit->key.ip,
						  .resolved = code_resolve(own->code, hit->key.ip) };

		if (!last.symbol || last.symbol != location.resolved.symbol ||
		    last.image != location.resolved.image) {
			identity_add_function(&identity, &location);
			function = table_number(functions, &(uint64_t){ identity_take(&identity, known) });
			last = location.resolved;
		}
		run_cost_add(list, function, profile_recording(own->profile, &hit->key.context), hit->tally);
	}
	buffer_deinit(&identity.text);
}

static void count_functions(struct pace_search *search)
{
	uint32_t side_count = search->comparison->side_count;
	struct run_cost_list *lists = arena_array(&search->arena, struct run_cost_list, side_count);
	struct table functions = TABLE_OF_KEYS(uint64_t);
	struct names known = { 0 };

	for (uint32_t side = 0; side < side_count; side++)
		list_costs(search, side, &lists[side], &functions, &known);
	search->function_count = functions.count;
	search->costs = arena_array(&search->arena, struct run_costs *, side_count);
	for (uint32_t side = 0; side < side_count; side++)
		search->costs[side] = run_costs_take(&lists[side], functions.count, &search->arena);
	table_deinit(&functions);
	names_deinit(&known);
}

/* The samples in a run, on the side that has fewest. */
static double weight_of(const struct pace_search *search, uint32_t function)
{
	double least = INFINITY;

	for (uint32_t side = 0; side < search->comparison->side_count; side++)
		least = MIN(least, (double)run_costs_sum(search->costs[side][function]).samples /
					   search->match->runs[side].count);
	return least;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct witness *a = left, *b = right;
	int order = COMPARE(b->weight, a->weight);

	return order ? order : COMPARE(a->function, b->function);
}

static int lowest_ratio_first(const void *left, const void *right)
{
	return COMPARE(((const struct witness *)left)->ratio, ((const struct witness *)right)->ratio);
}

static int lowest_first(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
}

static double median_of(const double *values, size_t count)
{
	double *sorted = memcpy(xreallocarray(NULL, count, sizeof *values), values, count * sizeof *values);

	qsort(sorted, count, sizeof *sorted, lowest_first);
	double median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
	free(sorted);
	return median;
}

static void add_periods(struct pace_search *search, struct witness *witness, uint32_t function)
{
	const struct comparison *comparison = search->comparison;

	if (!witness->periods)
		witness->periods = arena_array(&search->arena, double *, comparison->side_count);
	for (uint32_t side = 0; side < comparison->side_count; side++) {
		struct run_costs costs = search->costs[side][function];

		if (!witness->periods[side])
			witness->periods[side] =
				arena_array(&search->arena, double, side_run_count(&comparison->sides[side]));
		array_for_each (cost, costs.items, costs.count)
			witness->periods[side][cost->run] += (double)cost->tally.period;
	}
}

static void choose_witnesses(struct pace_search *search)
{
	VEC(struct witness) all = { 0 };
	struct witness rest = { .function = UINT32_MAX };

	for (uint32_t function = 0; function < search->function_count; function++)
		vec_push(&all, (struct witness){ function, .weight = weight_of(search, function) });
	vec_sort(&all, heaviest_first);
	vec_for_each (one, &all) {
		bool stands_alone = one->weight >= FEWEST_SAMPLES_A_RUN && one < all.items + MOST_WITNESSES;

		/* What one side lacks is a change of the code. */
		if (one->weight > 0)
			add_periods(search, stands_alone ? one : &rest, one->function);
		if (stands_alone)
			vec_push(&search->witnesses, *one);
		else
			rest.weight += one->weight;
	}
	vec_deinit(&all);
	if (rest.weight >= FEWEST_SAMPLES_A_RUN)
		vec_push(&search->witnesses, rest);

	size_t kept = 0;
	vec_for_each (witness, &search->witnesses) {
		witness->usual = median_of(witness->periods[0], side_run_count(search->comparison->sides));
		if (witness->usual > 0)
			search->witnesses.items[kept++] = *witness;
	}
	search->witnesses.count = kept;
	vec_sort(&search->witnesses, heaviest_first);
	/* No function may outvote all others: it may be the one that changed. */
	if (kept > 1)
		search->witnesses.items[0].weight = search->witnesses.items[1].weight;
}

/* Of the ratios between two weighted quantiles, the one that is nearest to 1. The witnesses are in their
 * order. */
static double nearest_to_even(const struct pace_search *search, double from, double to)
{
	double whole = 0, below = 0, low = 0, high = 0;

	vec_for_each (witness, &search->witnesses)
		whole += witness->weight;
	vec_for_each (witness, &search->witnesses) {
		low = below < from * whole ? witness->ratio : low;
		high = below <= to * whole ? witness->ratio : high;
		below += witness->weight;
	}
	return MIN(MAX(low, 1), high);
}

static double pace_of(struct pace_search *search, uint32_t side, uint32_t run)
{
	vec_for_each (witness, &search->witnesses)
		witness->ratio = witness->periods[side][run] / witness->usual;
	vec_sort(&search->witnesses, lowest_ratio_first);

	double median = nearest_to_even(search, 0.5, 0.5), shared = nearest_to_even(search, 0.25, 0.75);
	double pace = MIN(MAX(median, shared / MOST_BEYOND_QUARTILE), shared * MOST_BEYOND_QUARTILE);
	return pace > 0 ? pace : 1;
}

void comparison_find_paces(struct comparison *comparison)
{
	vec_for_each (match, &comparison->events) {
		struct pace_search search = { comparison, .match = match };

		/* A slow machine does not sleep longer. */
		if (event_counts_work(match->events[0]) || match->events[0]->is_wall)
			continue;
		count_functions(&search);
		choose_witnesses(&search);
		for (uint32_t side = 0; search.witnesses.count > 1 && side < comparison->side_count; side++) {
			uint32_t count = side_run_count(&comparison->sides[side]);
			double *paces = arena_array(&comparison->arena, double, count);

			for (uint32_t run = 0; run < count; run++)
				paces[run] = pace_of(&search, side, run);
			match->runs[side].paces = paces;
		}
		vec_deinit(&search.witnesses);
		arena_deinit(&search.arena);
	}
}

double pace_change(const struct comparison *comparison, const struct event_match *match, uint32_t side)
{
	if (!match->runs->paces)
		return 0;
	return 100 * (median_of(match->runs[side].paces, side_run_count(&comparison->sides[side])) /
			      median_of(match->runs->paces, side_run_count(comparison->sides)) -
		      1);
}
