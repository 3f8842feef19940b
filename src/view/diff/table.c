#include "view/diff/table.h"

#include <float.h>
#include <math.h>

#include "base/text.h"
#include "view/diff/row_identity.h"

#define USUAL_KEYS "dso,symbol"
#define TRIFLING_LOSS 1.0 /* in percent of the samples */

enum { HEAVIEST_WEIGHT = 1000000 };

static const char *const method_names[] = { "change", "delta", "delta-abs", "ratio", "wdiff", "cycles" };

struct joined_row {
	uint64_t identity;
	struct diff_entry *entries;
};

const char *diff_method_name(enum diff_method method)
{
	return method_names[method];
}

static struct error *parse_weights(const char *text, struct diff_options *options)
{
	char *old = xstrdup(text + (*text == ':')), *comma = strchr(old, ',');
	uint64_t weights[2];

	if (comma)
		*comma = '\0';
	bool is_good = comma && text_to_u64(old, 10, &weights[0]) &&
		       text_to_u64(comma + 1, 10, &weights[1]) && MIN(weights[0], weights[1]) > 0 &&
		       MAX(weights[0], weights[1]) <= HEAVIEST_WEIGHT;
	free(old);
	if (!is_good)
		return error_usage("-c wdiff needs the weights of the old and the new recording, from 1 to "
				   "%d, as in wdiff:1,2",
				   HEAVIEST_WEIGHT);
	options->old_weight = (double)weights[0];
	options->new_weight = (double)weights[1];
	return NULL;
}

struct error *diff_method_parse(const char *text, struct diff_options *options)
{
	for (options->method = DIFF_CHANGE; options->method <= DIFF_CYCLES; options->method++) {
		const char *name = method_names[options->method];

		if (!text || (options->method != DIFF_WEIGHTED && text_equal(text, name)))
			return NULL;
		if (options->method == DIFF_WEIGHTED && text_starts_with(text, name))
			return parse_weights(text + strlen(name), options);
	}
	return error_usage("-c %s: write change, delta, delta-abs, ratio, wdiff:OLD,NEW or cycles", text);
}

/* As in perf, samples are compared, unless a key is about branches. */
static enum choice wants_branches(const char *sort, struct arena *arena)
{
	char *rest;

	for (char *name = strtok_r(arena_strdup(arena, sort), ", ", &rest); name;
	     name = strtok_r(NULL, ", ", &rest))
		if (sort_key_named(name) && sort_key_named(name)->traits & KEY_NEEDS_BRANCHES)
			return CHOICE_UNMADE;
	return CHOICE_NO;
}

static struct error *make_plans(struct diff *diff, struct profile_spec *spec)
{
	const struct comparison *comparison = diff->comparison;
	struct report_options options = diff->options->report;

	if (!options.sort || *options.sort == '+')
		options.sort =
			arena_printf(&diff->arena, USUAL_KEYS ",%s", options.sort ? options.sort + 1 : "");
	options.branches = wants_branches(options.sort, &diff->arena);
	options.children = options.groups = CHOICE_NO;
	options.call_graph = "none";
	diff->plan = diff->plans = arena_array(&diff->arena, struct report_plan, comparison->side_count);
	for (uint32_t i = 0; i < comparison->side_count; i++) {
		struct error *error =
			report_plan_make(&diff->plans[i], &options, comparison->sides[i].recording);

		if (error)
			return error;
		spec_add(spec, &diff->plans[i].spec);
	}
	return diff->plan->keys.count ? NULL
				      : error_usage("--sort needs a key to match rows by, such as sym");
}

static const struct report_table *table_of(const struct report *report, const struct event *event)
{
	vec_for_each (table, &report->tables)
		if (table->events.events[0] == event)
			return table;
	return NULL;
}

static const char *const *cells_of(struct diff *diff, const struct identity *identity,
				   const struct report_row *row)
{
	const char **cells = arena_copy(&diff->arena, row->cells, diff->plan->keys.count * sizeof *cells);

	for (uint32_t i = 0; i < diff->plan->keys.count; i++) {
		const struct dimension *key = diff->plan->keys.items[i];

		if (row_key_is_lumped(identity, key, row))
			cells[i] = arena_printf(&diff->arena, "%.*s(unmatched code)",
						key->traits & KEY_SHOWS_SYMBOL ? LEVEL_PREFIX_LENGTH : 0,
						cells[i]);
	}
	return cells;
}

static void join_side(struct diff *diff, struct diff_table *table, uint32_t side, struct table *joined,
		      struct names *known)
{
	const struct report_table *own = table_of(&diff->reports[side], table->events[side]);
	struct identity identity = { diff->comparison, side, diff->options->method != DIFF_CHANGE, { 0 } };

	if (!own)
		return;
	table->totals[side] = own->totals->self;
	table->is_traced |= own->bursts != 0;
	vec_for_each (row, &own->rows) {
		struct tally tally = (*row)->sums->self;

		identity_add_row(&identity, &diff->reports[side], *row);
		uint64_t key = identity_take(&identity, known);
		struct joined_row *found = table_insert(joined, &key, NULL);
		if (!found->entries)
			found->entries =
				arena_array(&diff->arena, struct diff_entry, diff->comparison->side_count);
		struct diff_entry *entry = &found->entries[side];
		if (!entry->row_count++ || tally.period > entry->costliest) {
			entry->cells = cells_of(diff, &identity, *row);
			entry->costliest = tally.period;
		}
		tally_add(&entry->tally, tally);
		tally_add(&table->sum.entries[side].tally, tally);
	}
	buffer_deinit(&identity.text);
}

static double result_of(const struct diff_options *options, const struct diff_entry *old,
			const struct diff_entry *new)
{
	double before = (double)old->tally.period, after = (double)new->tally.period;

	if (!new->row_count)
		return NAN;
	switch (options->method) {
	case DIFF_DELTA:
	case DIFF_DELTA_ABS:
		return new->percent - old->percent;
	case DIFF_RATIO:
		return before > 0 ? after / before : NAN;
	case DIFF_WEIGHTED:
		return old->row_count ? after * options->new_weight - before * options->old_weight : NAN;
	default:
		return NAN;
	}
}

static void compute(const struct diff *diff, const struct diff_table *table, struct diff_entry *entries,
		    bool normalizes)
{
	const struct side *sides = diff->comparison->sides;
	struct measure baseline = side_measure(sides, table->events[0], entries->tally, table->totals[0]);

	for (uint32_t i = 0; i < diff->comparison->side_count; i++) {
		struct diff_entry *entry = &entries[i];

		entry->percent = percent_of(entry->tally.period, table->totals[i].period);
		entry->cost = normalizes && i ? entry->percent / 100 * (double)table->totals[0].period
					      : (double)entry->tally.period;
		entry->change = change_between(
			baseline, side_measure(&sides[i], table->events[i], entry->tally, table->totals[i]),
			normalizes);
		entry->result = result_of(diff->options, entries, entry);
	}
}

static bool is_shown(const struct diff *diff, const struct diff_entry *entries)
{
	bool reaches_limit = false;

	for (uint32_t i = 0; i < diff->comparison->side_count; i++)
		reaches_limit |= entries[i].percent >= diff->options->percent_limit;
	return reaches_limit && (entries->row_count || !diff->options->only_baseline);
}

static const char *joint_cell(struct diff *diff, const struct diff_entry *entries, uint32_t key)
{
	const char *first = NULL, *last = NULL;

	for (uint32_t i = 0; i < diff->comparison->side_count; i++) {
		last = entries[i].cells ? entries[i].cells[key] : last;
		first = first ? first : last;
	}
	if (!first || text_equal(first, last))
		return first;
	return arena_printf(&diff->arena, "%s -> %s", first,
			    sort_key_bare_text(diff->plan->keys.items[key], last));
}

/* Rows that have no result come last, as in perf. */
static double rank_of(const struct diff_options *options, const struct diff_entry *entries)
{
	const struct diff_entry *entry = &entries[options->order];

	if (!options->order)
		return entry->cost;
	if (options->method == DIFF_CHANGE)
		return fabs(entry->cost - entries->cost);
	if (isnan(entry->result))
		return entry->row_count ? -DBL_MAX : -INFINITY;
	return options->method == DIFF_DELTA_ABS ? fabs(entry->result) : entry->result;
}

static int highest_first(const void *left, const void *right)
{
	const struct diff_row *a = left, *b = right;
	int order = COMPARE(b->rank, a->rank);

	for (uint32_t i = 0; !order && i < a->diff->comparison->side_count; i++)
		order = COMPARE(b->entries[i].tally.period, a->entries[i].tally.period);
	for (uint32_t i = 0; !order && i < a->diff->plan->keys.count; i++)
		order = strcmp(a->cells[i], b->cells[i]);
	return order;
}

static void add_row(struct diff *diff, struct diff_table *table, struct diff_entry *entries)
{
	compute(diff, table, entries, diff->options->normalizes);
	if (!is_shown(diff, entries)) {
		table->hidden_rows++;
		return;
	}
	const char **cells = arena_array(&diff->arena, const char *, diff->plan->keys.count);
	for (uint32_t i = 0; i < diff->plan->keys.count; i++)
		cells[i] = joint_cell(diff, entries, i);
	vec_push(&table->rows, (struct diff_row){ cells, entries, diff, rank_of(diff->options, entries) });
}

static void add_table(struct diff *diff, const struct event *const *events)
{
	uint32_t side_count = diff->comparison->side_count;
	struct table joined = TABLE_OF(struct joined_row, identity);
	struct diff_table *table = vec_add(&diff->tables);
	struct names known = { 0 };

	table->events = events;
	table->totals = arena_array(&diff->arena, struct tally, side_count);
	table->sum.entries = arena_array(&diff->arena, struct diff_entry, side_count);
	for (uint32_t i = 0; i < side_count; i++)
		join_side(diff, table, i, &joined, &known);
	table_for_each (struct joined_row, row, &joined)
		add_row(diff, table, row->entries);
	compute(diff, table, table->sum.entries, false);
	vec_sort(&table->rows, highest_first);
	table_deinit(&joined);
	names_deinit(&known);
}

static void judge_row(struct diff *diff, struct diff_row *row, size_t comparisons)
{
	for (struct diff_entry *entry = row->entries + 1; entry < row->entries + diff->comparison->side_count;
	     entry++) {
		entry->is_regression =
			change_is_regression(&entry->change, diff->options->fail_above, comparisons) &&
			!side_gap(diff->comparison->sides, diff->options->normalizes);
		diff->regressions += entry->is_regression;
	}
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
	const char *name = side->recording->name, *gap = side_gap(side, diff->options->normalizes);
	double lost = side_lost_share(side), percent = percent_of(lost, 1 + lost);

	if (gap)
		return arena_printf(&diff->arena, "%s %s", name, gap);
	if (percent > TRIFLING_LOSS || losses_may_hide_rise(diff, index))
		return arena_printf(&diff->arena, "%s lost %.2f%% of its samples", name, percent);
	return NULL;
}

static void judge(struct diff *diff)
{
	size_t comparisons = 0;

	vec_for_each (table, &diff->tables)
		comparisons += (table->rows.count + 1) * (diff->comparison->side_count - 1);
	vec_for_each (table, &diff->tables) {
		vec_for_each (row, &table->rows)
			judge_row(diff, row, comparisons);
		if (!diff->options->normalizes)
			judge_row(diff, &table->sum, comparisons);
	}
	for (uint32_t i = 0; i < diff->comparison->side_count && !diff->doubt; i++)
		diff->doubt = doubt_of(diff, i);
}

struct error *diff_init(struct diff *diff, struct comparison *comparison, const struct diff_options *options,
			struct profile_spec *spec)
{
	*diff = (struct diff){ .comparison = comparison, .options = options };
	return make_plans(diff, spec);
}

void diff_build(struct diff *diff)
{
	struct comparison *comparison = diff->comparison;

	diff->reports = arena_array(&diff->arena, struct report, comparison->side_count);
	for (uint32_t i = 0; i < comparison->side_count; i++)
		report_build(&diff->reports[i], comparison->sides[i].code, comparison->sides[i].profile,
			     &diff->plans[i]);
	comparison_match(comparison, plan_match_depth(diff->plan));
	vec_for_each (match, &comparison->events)
		add_table(diff, match->events);
	if (diff->options->fail_above >= 0)
		judge(diff);
}

void diff_deinit(struct diff *diff)
{
	for (uint32_t i = 0; diff->reports && i < diff->comparison->side_count; i++)
		report_deinit(&diff->reports[i]);
	for (uint32_t i = 0; diff->plans && i < diff->comparison->side_count; i++)
		report_plan_deinit(&diff->plans[i]);
	vec_for_each (table, &diff->tables)
		vec_deinit(&table->rows);
	vec_deinit(&diff->tables);
	arena_deinit(&diff->arena);
}
