#include "view/report/report.h"

#include <math.h>

#include "analysis/stacks/lending.h"
#include "code/function_model.h"
#include "profile/fields.h"
#include "profile/waits.h"
#include "view/report/steps.h"

static struct row_sums total_of(const struct report *report, const struct event *event)
{
	const struct event_profile *counted = &report->profile->events[event->index];
	struct tally branches = { counted->branches, counted->branches };
	bool counts_all = report_counts_inlined_only(report, event->index);

	return (struct row_sums){ report->plan->of_branches ? branches : counted->total, counted->weight,
				  counts_all ? counted->total.period : period_with_callers(counted),
				  counted->latency,
				  .latency_with_children =
					  counts_all ? counted->latency : counted->latency_with_callers };
}

static struct event_set without_empty(struct report *report, struct event_set set)
{
	const struct event **kept = arena_array(&report->arena, const struct event *, set.count);
	uint32_t count = 0;

	for (uint32_t i = 0; i < set.count; i++)
		if (total_of(report, set.events[i]).self.samples)
			kept[count++] = set.events[i];
	return (struct event_set){ kept, count };
}

static void add_table(struct report *report, struct event_set recorded, struct event_set set)
{
	struct report_table *table = vec_add(&report->tables);
	unsigned sorting = report->plan->sorting_event;

	table->events = set;
	table->sorting_column = sorting && sorting < recorded.count
					? event_set_column(set, recorded.events[sorting]->index)
					: NO_INDEX;
	table->title = events_title(set.events, set.count, &report->arena);
	table->totals = arena_array(&report->arena, struct row_sums, set.count);
	table->values = arena_array(&report->arena, struct shown_values, report->plan->keys.count);
	for (uint32_t i = set.count; i--;) {
		table->totals[i] = total_of(report, set.events[i]);
		if (table->totals[i].self.samples)
			table->main_column = i;
		table->has_lent_callers |= report->profile->events[set.events[i]->index].has_callers &&
					   !report->counted->events[set.events[i]->index].has_callers;
		if (report->plan->of_branches)
			table->bursts += report->profile->events[set.events[i]->index].bursts;
	}
	report_choose_columns(report, table);
}

static void add_tables(struct report *report)
{
	enum choice skips_empty = report->plan->skips_empty;
	struct event_set *sets;
	size_t count = event_sets_of(report->profile->recording.header, report->plan->grouping, &sets,
				     &report->arena);

	array_for_each (set, sets, count) {
		struct event_set sampled = without_empty(report, *set);

		if (sampled.count || skips_empty == CHOICE_NO)
			add_table(report, *set, skips_empty == CHOICE_YES ? sampled : *set);
	}
}

uint64_t report_row_sum(const struct report_row *row, enum column_kind kind, uint32_t event)
{
	if (kind == COLUMN_WEIGHT)
		return row->sums[event].weight;
	if (column_is_of_mode(kind))
		return row->rare_sums[event].by_mode[kind - COLUMN_KERNEL];
	if (column_is_of_source(kind))
		return row->rare_sums[event].by_source[kind - COLUMN_SOURCE];
	return kind == COLUMN_WEIGHT2 ? row->rare_sums[event].weight2 : row->rare_sums[event].weight3;
}

double report_measure(const struct report *report, const struct report_table *table,
		      const struct report_row *row, enum column_kind kind, uint32_t event)
{
	const struct row_sums *sums = &row->sums[event], *total = &table->totals[event];

	if (column_is_of_mode(kind))
		return percent_of(report_row_sum(row, kind, event), total->self.period);
	if (column_is_of_source(kind))
		return percent_of(report_row_sum(row, kind, event),
				  report_weighs(report, total) ? total->weight : total->self.period);
	if (column_is_mean(kind))
		return sums->self.samples
			       ? (double)report_row_sum(row, kind, event) / (double)sums->self.samples
			       : 0;
	switch (kind) {
	case COLUMN_SAMPLES:
		return (double)sums->self.samples;
	case COLUMN_PERIOD:
		return (double)sums->self.period;
	case COLUMN_LATENCY:
		return percent_of(sums->latency, total->latency);
	case COLUMN_CHILDREN:
	case COLUMN_LATENCY_CHILDREN:
		if (!report->plan->with_children ||
		    (!sums->with_children &&
		     (sums->self.period || (total->self.period && !total->with_children))))
			return NAN;
		return kind == COLUMN_CHILDREN
			       ? percent_of(sums->with_children, total->with_children)
			       : percent_of(sums->latency_with_children, total->latency_with_children);
	default:
		if (report_weighs(report, total))
			return percent_of(sums->weight, total->weight);
		return percent_of(sums->self.period, total->self.period);
	}
}

static double inclusive_measure(const struct report *report, const struct report_table *table,
				const struct report_row *row, bool is_latency, uint32_t event)
{
	double percent = report_measure(report, table, row,
					is_latency ? COLUMN_LATENCY_CHILDREN : COLUMN_CHILDREN, event);

	return isnan(percent) ? report_measure(report, table, row,
					       is_latency ? COLUMN_LATENCY : COLUMN_OVERHEAD, event)
			      : percent;
}

double report_row_percent(const struct report *report, const struct report_table *table,
			  const struct report_row *row)
{
	double largest = 0;

	for (uint32_t i = 0; i < table->events.count; i++) {
		largest = fmax(largest, inclusive_measure(report, table, row, false, i));
		if (report->plan->latency == LATENCY_ASKED)
			largest = fmax(largest, inclusive_measure(report, table, row, true, i));
	}
	return largest;
}

uint64_t report_graph_total(const struct report *report, const struct report_table *table,
			    const struct report_row *row)
{
	const struct row_sums *total = &table->totals[row->graph_column];

	return report->plan->chains.with_history ? total->self.period : total->with_children;
}

/* A report by branches has nothing to say of an event that has none. */
static void warn_of_samples_without_branches(const struct report *report)
{
	const struct profile *profile = report->profile;

	for (size_t i = 0; i < profile->event_count; i++) {
		const struct event *event = profile->recording.header->events.items[i];

		if (profile->events[i].total.samples && !profile->events[i].branches &&
		    !branches_are_traced(&profile->events[i]) && !event_has_branches(event))
			warnings_add(report->code->warnings,
				     "%s has no branch stacks, so its samples are not in this report. "
				     "--no-branch-stack reports them.",
				     event->name);
	}
}

static void check_sorting_event(const struct report *report)
{
	vec_for_each (table, &report->tables)
		if (table->sorting_column != NO_INDEX)
			return;
	warnings_add(report->code->warnings,
		     "--group-sort-idx %u: no group has such an event with samples, so rows go by the first, "
		     "which is number 0. --group puts all events in one.",
		     report->plan->sorting_event);
}

static void check_children_columns(const struct report *report)
{
	vec_for_each (column, &report->plan->shown)
		if (column->kind == COLUMN_CHILDREN || column->kind == COLUMN_LATENCY_CHILDREN)
			warnings_add(
				report->code->warnings,
				"%s is N/A without call chains and --children. Record with `perf record -g`.",
				column->name);
}

static void add_ipc(struct report *report, const struct report_table *table)
{
	struct arena scratch = { 0 };
	struct sampled_functions functions;

	struct paths paths;

	sampled_functions_init(&functions, report->code, report->profile);
	vec_for_each (row, &table->rows) {
		struct resolved_address resolved = (*row)->item.location->resolved;
		const struct sampled_function *sampled =
			resolved.symbol && report_row_is_leaf(table, *row)
				? sampled_functions_find(&functions, resolved.image, resolved.symbol)
				: NULL;

		arena_reset(&scratch);
		const struct function_model *model =
			sampled ? code_function(report->code, resolved.image, resolved.symbol, &scratch)
				: NULL;
		if (!model)
			continue;
		paths_build(&paths, sampled, &model->function, NULL,
			    table->events.events[table->main_column]->index, &scratch);
		(*row)->ipc = paths_ipc(&paths);
		(*row)->coverage = percent_of(paths.covered, model->function.insn_count);
	}
	sampled_functions_deinit(&functions);
	arena_deinit(&scratch);
}

static void sum_states(struct report *report)
{
	const struct profile *profile = report->profile;

	array_for_each (hit, profile->hits, profile->wait_sites ? profile->hit_count : 0) {
		report->by_state[profile_state(profile, &hit->key.context)] += hit->tally.period;
		if (profile_wait_is_idle(profile, profile_wait(profile, &hit->key.context)))
			report->idle += hit->tally.period;
	}
}

void report_build(struct report *report, struct code_store *code, const struct profile *profile,
		  const struct report_plan *plan)
{
	*report = (struct report){ .plan = plan, .code = code, .profile = profile, .counted = profile };
	if (plan->lends_callers)
		report->profile = profile = profile_with_lent_callers(profile, code, &report->arena);
	key_context_init(&report->keys, code, profile, plan->full_paths);
	report->keys.full_names = plan->full_names;
	report->keys.shows_nanoseconds = plan->shows_nanoseconds;
	locations_init(&report->locations);
	attribution_init(&report->attribution, code, profile, plan->attributing);
	if (plan->traits & KEY_NAMES_DATA)
		attribution_name_data(&report->attribution, code);
	report->skid_note = attribution_skid_note(&report->attribution);
	sum_states(report);
	add_tables(report);
	report_gather_rows(report);
	vec_for_each (table, &report->tables) {
		for (uint32_t i = 0; i < table->events.count; i++) {
			tally_add(&table->sum.self, table->totals[i].self);
			table->sum.weight += table->totals[i].weight;
		}
		report_order_rows(report, table);
		report_nest_rows(table);
		/* An event that has none of a hierarchy's keys has no level. */
		if (plan->is_hierarchy && !*table->levels_title && !report->chains.count)
			table->rows.count = 0;
		array_for_each (row, table->rows.items,
				plan->traits & KEY_IS_OWN_LINE ? table->rows.count : 0)
			if (!(*row)->item.own_line && report_row_is_leaf(table, *row))
				table->unowned_percent += report_measure(report, table, *row, COLUMN_OVERHEAD,
									 table->main_column);
		if (plan->of_branches && plan->spec.keep & KEEP_RUNS)
			add_ipc(report, table);
	}
	if (plan->of_branches)
		warn_of_samples_without_branches(report);
	if (!plan->with_children)
		check_children_columns(report);
	if (plan->sorting_event && !plan->holds_hint_back)
		check_sorting_event(report);
	if (report->own_line_hint && !plan->holds_hint_back)
		warnings_add(code->warnings, "%s", report->own_line_hint);
	if (profile->has_too_many_unmapped)
		warnings_add(report->code->warnings,
			     "the call chains in %s hold over %d addresses that are in no mapping, so these "
			     "have one row, [unknown], and none of their own. Build with "
			     "-fno-omit-frame-pointer, or record with --call-graph dwarf.",
			     profile->recording.name, MOST_UNMAPPED_CALLERS);
}

void report_deinit(struct report *report)
{
	vec_for_each (table, &report->tables) {
		for (size_t i = 0; report->chains.count && i < table->rows.count; i++)
			vec_deinit(&table->rows.items[i]->occurrences);
		for (uint32_t i = 0; i < report->plan->keys.count; i++)
			vec_deinit(&table->values[i]);
		vec_deinit(&table->rows);
	}
	vec_deinit(&report->tables);
	vec_deinit(&report->chains);
	key_context_deinit(&report->keys);
	locations_deinit(&report->locations);
	attribution_deinit(&report->attribution);
	arena_deinit(&report->arena);
}
