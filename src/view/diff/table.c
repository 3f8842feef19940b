#include "view/diff/table.h"

#include <float.h>
#include <math.h>

#include "analysis/diff/pace.h"
#include "base/text.h"
#include "profile/fields.h"
#include "view/diff/judging.h"
#include "view/diff/row_identity.h"

#define USUAL_KEYS "dso,symbol"
#define WALL_KEYS "state,idle,symbol,lock"

enum { HEAVIEST_WEIGHT = 1000000 };

static const char *const method_names[] = { "change", "delta", "delta-abs", "ratio", "wdiff", "cycles" };

static const struct dimension run_key = {
	.value = field_value, .text = field_text, .traits = KEY_IS_NUMBER, .field = &field_recording
};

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

/* Callers must be on every side or on none, or a row would seem to change by all that it calls. */
static struct error *check_callers(const struct diff *diff, unsigned traits)
{
	const struct comparison *comparison = diff->comparison;
	const struct side *with = NULL, *without = NULL;

	array_for_each (side, comparison->sides, comparison->side_count)
		*(header_has_call_chains(side->recording->header) ? &with : &without) = side;
	if (without && diff_has_children(diff) && (with || !(traits & KEY_AS_WRITTEN)))
		return error_create("--children needs call chains, and %s has none. Record with -g",
				    without->name);
	if (without && with && traits & KEY_IS_OWN_LINE)
		return error_create(
			"%s has call chains and %s has none, so their own lines cannot be compared. "
			"Record both with -g",
			with->name, without->name);
	return NULL;
}

static struct error *make_plans(struct diff *diff, struct profile_spec *spec)
{
	const struct comparison *comparison = diff->comparison;
	struct report_options options = diff->options->report;

	if (!options.sort || *options.sort == '+')
		options.sort =
			arena_printf(&diff->arena, "%s,%s",
				     comparison->sides->recording->header->wall ? WALL_KEYS : USUAL_KEYS,
				     options.sort ? options.sort + 1 : "");
	unsigned traits = sort_keys_traits(options.sort);
	if (diff_has_children(diff) && traits & KEY_NEEDS_BRANCHES)
		return error_usage("--children does not go with keys about branches. Leave one of them out");
	struct error *error = check_callers(diff, traits);
	if (error)
		return error;
	/* As in perf, samples are compared, unless a key is about branches. */
	options.branches = traits & KEY_NEEDS_BRANCHES ? CHOICE_UNMADE : CHOICE_NO;
	options.keeps_occurrences = diff_has_children(diff);
	options.children = diff_has_children(diff) ? CHOICE_YES : CHOICE_NO;
	options.groups = options.inlining = CHOICE_NO;
	options.call_graph = "none";
	options.trace_header = comparison->sides->recording->header; /* so that all have the same keys */
	diff->plans = arena_array(&diff->arena, struct report_plan, comparison->side_count);
	for (uint32_t i = 0; i < comparison->side_count; i++) {
		if ((error = report_plan_make(&diff->plans[i], &options, comparison->sides[i].recording)))
			return error;
		comparison->sides[i].code->lists_inlined = traits & KEY_AS_WRITTEN;
		spec_add(spec, &diff->plans[i].spec);
		vec_push(&diff->plans[i].keys, &run_key);
	}
	struct report_plan *shown = arena_copy(&diff->arena, diff->plans, sizeof *shown);
	shown->keys.count--;
	diff->plan = shown;
	return diff->plan->keys.count ? NULL
				      : error_usage("--sort needs a key to match rows by, such as sym");
}

/* As event_sets_of() lists them. */
static int by_event(const void *event, const void *table)
{
	const struct event *a = event, *b = ((const struct report_table *)table)->events.events[0];

	return COMPARE(a->is_auxiliary, b->is_auxiliary) ?: COMPARE(a->index, b->index);
}

static const struct report_table *table_of(const struct report *report, const struct event *event)
{
	return report->tables.count ? bsearch(event, report->tables.items, report->tables.count,
					      sizeof *report->tables.items, by_event)
				    : NULL;
}

static const char *const *cells_of(struct diff *diff, const struct identity *identity,
				   const struct report_row *row)
{
	const char **cells = arena_copy(&diff->arena, row->cells, diff->plan->keys.count * sizeof *cells);

	for (uint32_t i = 0; i < diff->plan->keys.count; i++) {
		const struct dimension *key = diff->plan->keys.items[i];

		if (row_key_is_lumped(identity, key, &diff->reports[identity->side].keys, row))
			cells[i] = arena_printf(&diff->arena, "%.*s(unmatched code)",
						key->traits & KEY_SHOWS_SYMBOL ? LEVEL_PREFIX_LENGTH : 0,
						cells[i]);
	}
	return cells;
}

/* The rows of all sides' reports, and what they cost in each run. */
struct row_joining {
	struct table rows; /* of struct joined_row */
	struct names identities;
	struct run_cost_list *costs; /* for each side: of the sum, and then of each row */
};

struct numbered_row {
	uint64_t number; /* of its joined row */
	const struct report_row *row;
};

/*
 * What a row adds with its callees. A sample counts once for a joined row, even if its chain has several of
 * the rows that are joined, as a function and its clone. `counted_for` has the last such for each chain.
 */
static struct tally inclusive_tally(const struct report *report, struct numbered_row own,
				    uint32_t *counted_for)
{
	struct tally tally = { 0 };

	vec_for_each (occurrence, &own.row->occurrences) {
		if (counted_for[occurrence->chain] != own.number + 1)
			tally_add(&tally, report->chains.items[occurrence->chain].hit->tally);
		counted_for[occurrence->chain] = own.number + 1;
	}
	return tally;
}

static void join_side(struct diff *diff, struct diff_table *table, uint32_t side, struct row_joining *joining)
{
	struct report *report = &diff->reports[side];
	const struct report_table *own = table_of(report, table->match->events[side]);
	struct identity identity = { diff->comparison, side, diff->options->method != DIFF_CHANGE, { 0 } };

	table->runs[side].total = own ? own->totals->self : (struct tally){ 0 };
	if (!own)
		return;
	table->is_traced |= own->bursts != 0;
	VEC(struct numbered_row) rows = { 0 };
	vec_for_each (row, &own->rows) {
		identity_add_row(&identity, diff->plan, &report->keys, *row, &diff->crowded);
		uint64_t name = identity_take(&identity, &joining->identities);
		vec_push(&rows, (struct numbered_row){ table_number(&joining->rows, &name), *row });
	}
	if (diff_has_children(diff))
		vec_sort_by_key(&rows);
	uint32_t *counted_for = xcalloc(report->chains.count, sizeof *counted_for);
	vec_for_each (each, &rows) {
		const struct report_row *row = each->row;
		struct tally tally = diff_has_children(diff) ? inclusive_tally(report, *each, counted_for)
							     : row->sums->self;
		uint32_t run = profile_recording(report->profile, row->item.context);
		struct joined_row *found = table_at(&joining->rows, each->number);

		if (!found->entries)
			found->entries =
				arena_array(&diff->arena, struct diff_entry, diff->comparison->side_count);
		struct diff_entry *entry = &found->entries[side];
		if (!entry->cells || tally.period > entry->costliest) {
			entry->cells = cells_of(diff, &identity, row);
			entry->costliest = tally.period;
			entry->is_idle = row->is_idle;
		}
		if (row->sums->self.samples)
			run_cost_add(&joining->costs[side], 0, run, row->sums->self);
		run_cost_add(&joining->costs[side], each->number + 1, run, tally);
		table->row_samples += tally.samples;
	}
	free(counted_for);
	vec_deinit(&rows);
	buffer_deinit(&identity.text);
}

static void take_costs(struct diff_entry *entry, struct run_costs costs)
{
	entry->by_run = costs;
	entry->tally = run_costs_sum(costs);
	array_for_each (cost, costs.items, costs.count)
		entry->row_count = MAX(entry->row_count, cost->parts);
}

/* Shares of branches, and those by --percentage relative, are not of the event's samples. */
static void total_rows_by_run(struct diff *diff, struct diff_table *table, uint32_t side)
{
	const struct diff_entry *sum = &table->sum.entries[side];
	double *totals = arena_array(&diff->arena, double, side_run_count(&diff->comparison->sides[side]));

	array_for_each (cost, sum->by_run.items, sum->by_run.count)
		totals[cost->run] = (double)cost->tally.period * (double)table->runs[side].total.period /
				    (double)MAX(sum->tally.period, 1);
	table->runs[side].totals = totals;
}

static void finish_side(struct diff *diff, struct diff_table *table, uint32_t side,
			struct row_joining *joining)
{
	const struct run_costs *costs =
		run_costs_take(&joining->costs[side], joining->rows.count + 1, &diff->arena);

	take_costs(&table->sum.entries[side], *costs++);
	table_for_each (struct joined_row, row, &joining->rows)
		take_costs(&row->entries[side], *costs++);
	if (diff->plan->of_branches || diff->plan->is_relative)
		total_rows_by_run(diff, table, side);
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
	int order = COMPARE(a->is_idle, b->is_idle) ?: COMPARE(b->rank, a->rank);

	for (uint32_t i = 0; !order && i < a->diff->comparison->side_count; i++)
		order = COMPARE(b->entries[i].tally.period, a->entries[i].tally.period);
	for (uint32_t i = 0; !order && i < a->diff->plan->keys.count; i++)
		order = strcmp(a->cells[i], b->cells[i]);
	return order;
}

static void add_row(struct diff *diff, struct diff_table *table, struct diff_entry *entries, size_t rows)
{
	diff_compare_row(diff, table, entries, rows);
	if (!is_shown(diff, entries)) {
		table->hidden_rows++;
		return;
	}
	const char **cells = arena_array(&diff->arena, const char *, diff->plan->keys.count);
	for (uint32_t i = 0; i < diff->plan->keys.count; i++)
		cells[i] = joint_cell(diff, entries, i);
	bool is_idle = true;

	array_for_each (entry, entries, diff->comparison->side_count)
		is_idle &= entry->is_idle || !entry->cells;
	table->sum.is_idle |= is_idle;
	vec_push(&table->rows,
		 (struct diff_row){ cells, entries, is_idle, diff, rank_of(diff->options, entries) });
}

static void add_table(struct diff *diff, const struct event_match *match)
{
	uint32_t side_count = diff->comparison->side_count;
	struct row_joining joining = { TABLE_OF(struct joined_row, identity),
				       .costs = arena_array(&diff->arena, struct run_cost_list, side_count) };
	struct diff_table *table = vec_add(&diff->tables);

	table->match = match;
	table->runs = arena_copy(&diff->arena, match->runs, side_count * sizeof *match->runs);
	table->sum.entries = arena_array(&diff->arena, struct diff_entry, side_count);
	for (uint32_t i = 0; i < side_count; i++)
		join_side(diff, table, i, &joining);
	for (uint32_t i = 0; i < side_count; i++)
		finish_side(diff, table, i, &joining);
	diff_compare_row(diff, table, table->sum.entries, joining.rows.count);
	table_for_each (struct joined_row, row, &joining.rows)
		add_row(diff, table, row->entries, joining.rows.count);
	vec_sort(&table->rows, highest_first);
	table_deinit(&joining.rows);
	names_deinit(&joining.identities);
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
	comparison_find_paces(comparison);
	for (uint32_t i = 0; i < comparison->side_count; i++) {
		struct identity identity = { comparison, .side = i };

		find_crowded_functions(&identity, &diff->reports[i], &diff->crowded);
		buffer_deinit(&identity.text);
	}
	vec_for_each (match, &comparison->events)
		add_table(diff, match);
	if (diff->options->fail_above >= 0)
		diff_judge(diff);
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
	names_deinit(&diff->crowded);
	arena_deinit(&diff->arena);
}
