#include "view/diff/judging.h"

#include <math.h>

#define TRIFLING_LOSS 1.0 /* in percent of the samples */

/* The part of a table's risk that its total gets. */
#define RISK_OF_TOTAL 0.25

/*
 * The rows share the risk of a false alarm, half of it evenly and half by their cost on all sides together. A
 * thousand small rows then do not blunt the test of a large one.
 */
static double risk_of(const struct diff *diff, const struct diff_table *table,
		      const struct diff_entry *entries, size_t rows)
{
	const struct comparison *comparison = diff->comparison;
	double risk = risk_of_a_look(diff->options->figures) /
		      (double)(comparison->events.count * (comparison->side_count - 1));
	double own = 0, all = (double)table->row_samples;

	if (entries == table->sum.entries)
		return risk * RISK_OF_TOTAL;
	for (uint32_t i = 0; i < comparison->side_count; i++)
		own += (double)entries[i].tally.samples;
	return risk * (1 - RISK_OF_TOTAL) * (own / MAX(all, 1) + 1 / (double)rows) / 2;
}

static double result_of(const struct diff_options *options, const struct diff_entry *old,
			const struct diff_entry *new)
{
	if (!new->row_count)
		return NAN;
	switch (options->method) {
	case DIFF_DELTA:
	case DIFF_DELTA_ABS:
		return new->percent - old->percent;
	case DIFF_RATIO:
		return old->mean_period > 0 ? new->mean_period / old->mean_period : NAN;
	case DIFF_WEIGHTED:
		return old->row_count ? new->mean_period * options->new_weight -
						old->mean_period * options->old_weight
				      : NAN;
	default:
		return NAN;
	}
}

void diff_compare_row(const struct diff *diff, const struct diff_table *table, struct diff_entry *entries,
		      size_t rows)
{
	bool normalizes = diff->options->normalizes && entries != table->sum.entries;
	double risk = risk_of(diff, table, entries, rows);
	double scale = normalizes ? (double)table->runs->total.period / table->runs->count : 1;

	for (uint32_t i = 0; i < diff->comparison->side_count; i++) {
		entries[i].percent = percent_of(entries[i].tally.period, table->runs[i].total.period);
		entries[i].mean_period = (double)entries[i].tally.period / table->runs[i].count;
	}
	for (uint32_t i = diff->comparison->side_count; --i;) {
		struct conditions conditions = comparison_conditions(diff->comparison, table->match, i, risk);
		struct diff_entry *entry = &entries[i];

		conditions.of_shares = normalizes;
		entry->change =
			change_of_costs((const struct side_runs *[]){ table->runs, &table->runs[i] },
					(struct run_costs[]){ entries->by_run, entry->by_run }, conditions);
		entry->result = result_of(diff->options, entries, entry);
		entry->kept = entry->change.sides[1];
		entries->kept = entry->change.sides[0];
	}
	array_for_each (entry, entries, diff->comparison->side_count)
		entry->cost =
			diff->options->method == DIFF_CHANGE ? entry->kept.mean * scale : entry->mean_period;
}

static bool judge_change(struct diff *diff, const struct change *change, bool may_fail)
{
	bool is_regression = may_fail && change_is_regression(change, diff->options->fail_above);

	diff->regressions += is_regression;
	diff->suspects +=
		!is_regression && change->is_beyond_sampling && change->least > diff->options->fail_above;
	return is_regression;
}

/* What the baseline lacks may feign a rise. */
static void judge_row(struct diff *diff, struct diff_row *row)
{
	bool may_fail = !side_gap(diff->comparison->sides, diff->options->normalizes);

	array_for_each (entry, row->entries + 1, row->is_idle ? 0 : diff->comparison->side_count - 1)
		entry->is_regression = judge_change(diff, &entry->change, may_fail);
}

static bool losses_may_hide_rise(const struct diff *diff, uint32_t side)
{
	vec_for_each (table, &diff->tables) {
		const struct change *change = &table->sum.entries[side].change;

		if (side && !diff->options->normalizes && change->percent <= diff->options->fail_above &&
		    change->most > diff->options->fail_above &&
		    side_lost_share(&diff->comparison->sides[side]) > 0)
			return true;
	}
	return false;
}

/* What is missing from a recording may be the very rise that is looked for, or may feign one. */
static const char *doubt_of(struct diff *diff, uint32_t index)
{
	const struct side *side = &diff->comparison->sides[index];
	const char *name = side->name, *gap = side_gap(side, diff->options->normalizes);
	double lost = side_lost_share(side), percent = percent_of(lost, 1 + lost);

	if (gap)
		return arena_printf(&diff->arena, "%s%s %s", side_run_count(side) > 1 ? "a run of " : "",
				    name, gap);
	if (percent > TRIFLING_LOSS || losses_may_hide_rise(diff, index))
		return arena_printf(&diff->arena, "%s lost %.2f%% of its samples", name, percent);
	return NULL;
}

/* The times of whole runs are not asked about where the table is of shares, or of a part of the samples. */
static size_t figures_to_judge(const struct diff *diff)
{
	bool is_part = filter_options_select(diff->comparison->sides->recording->filters);

	return diff->options->figures && !diff->options->normalizes && !is_part ? RUN_TIMES : 0;
}

void diff_judge(struct diff *diff)
{
	vec_for_each (table, &diff->tables) {
		vec_for_each (row, &table->rows)
			judge_row(diff, row);
		if (!diff->options->normalizes)
			judge_row(diff, &table->sum);
	}
	for (size_t i = 0; i < figures_to_judge(diff); i++) {
		struct run_figure *figure = &diff->options->figures->items[i];

		figure->is_regression = judge_change(diff, &figure->change, true);
	}
	for (uint32_t i = 0; i < diff->comparison->side_count && !diff->doubt; i++)
		diff->doubt = doubt_of(diff, i);
}

bool diff_gate_is_clear(const struct diff *diff)
{
	double highest = -INFINITY;

	for (size_t i = 0; i < figures_to_judge(diff); i++)
		highest = MAX(highest, diff->options->figures->items[i].change.high);
	for (size_t i = 0; !figures_to_judge(diff) && !diff->options->normalizes && i < diff->tables.count;
	     i++)
		highest = MAX(highest, diff->tables.items[i].sum.entries[1].change.high);
	return diff->regressions || (highest <= diff->options->fail_above && !diff->suspects);
}
