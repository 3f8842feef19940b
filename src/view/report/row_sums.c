#include "view/report/row_sums.h"

#include "profile/fields.h"
#include "profile/waits.h"

/* What one place has added to a row. Without a place, the most that any has. */
struct place_cost {
	struct row_place {
		const struct report_row *row;
		const struct code_location *place;
	} key;
	uint64_t period;
};

/* In one block, since sorted rows are read in an order that has nothing to do with where they lie. */
static struct report_row *new_row(struct arena *arena, const struct report_plan *plan, uint32_t events)
{
	size_t keys = plan->keys.count;
	struct report_row *row = arena_alloc(arena, 1,
					     sizeof *row + events * sizeof *row->sums +
						     keys * (sizeof *row->cells + sizeof *row->values));

	row->sums = (struct row_sums *)(row + 1);
	row->cells = (const char **)(row->sums + events);
	row->values = (union row_value *)(row->cells + keys);
	row->rare_sums = plan->has_rare_sums ? arena_array(arena, struct rare_sums, events) : NULL;
	return row;
}

/* The row that has the shard's values. If it is new, those above it are made too. */
static struct report_row *row_with_values(const struct row_summing *summing, struct shard *shard,
					  const struct item *item, uint32_t level)
{
	const struct report_plan *plan = summing->plan;
	uint32_t number = summing->events[item->context->event].table;
	const struct report_table *table = &summing->report->tables.items[number];
	union row_value *values = shard->values;
	size_t size = plan->keys.count * sizeof *values;
	struct row_entry *entry;
	uint64_t hash = 0;

	for (uint32_t i = 0; i < plan->keys.count; i++)
		hash = hash_mix(hash, values[i].number);
	while ((entry = table_insert(&shard->parts[number].rows, &hash, NULL))->row &&
	       memcmp(entry->row->values, values, size) != 0)
		hash++;
	if (entry->row)
		return entry->row;

	struct report_row *row = entry->row = new_row(&shard->arena, plan, table->events.count);
	row->item = *item;
	row->level = level;
	memcpy(row->values, values, size);
	if (!level)
		return row;
	for (uint32_t i = 0; i < plan->keys.count; i++)
		values[i].number = table->key_levels[i] == level ? NO_VALUE : values[i].number;
	row->above = row_with_values(summing, shard, item, level - 1);
	return row;
}

/* That of the last level. */
static struct report_row *row_for(const struct row_summing *summing, struct shard *shard,
				  const struct item *item)
{
	const struct report_plan *plan = summing->plan;
	uint32_t table = summing->events[item->context->event].table;

	for (uint32_t i = 0; i < plan->keys.count; i++) {
		struct key_value value = sort_key_value(plan->keys.items[i], &shard->keys, item);

		shard->values[i].number = table_number(&shard->parts[table].values[i], &value);
	}
	return row_with_values(summing, shard, item, summing->report->tables.items[table].last_level);
}

static struct row_sums *sums_in(const struct row_summing *summing, struct report_row *row,
				const struct item *item)
{
	return &row->sums[summing->events[item->context->event].member];
}

static void add_rare_sums(const struct row_summing *summing, struct report_row *row, const struct item *item,
			  struct tally tally, enum cpu_mode mode)
{
	static const enum column_kind of_mode[MODE_MASK + 1] = { [MODE_KERNEL] = COLUMN_KERNEL,
								 [MODE_USER] = COLUMN_USER,
								 [MODE_GUEST_KERNEL] = COLUMN_GUEST_KERNEL,
								 [MODE_GUEST_USER] = COLUMN_GUEST_USER };
	const struct profile_spec *spec = &summing->profile->spec;
	struct rare_sums *sums = &row->rare_sums[sums_in(summing, row, item) - row->sums];
	enum column_kind column = of_mode[mode];

	if (column_is_of_mode(column))
		sums->by_mode[column - COLUMN_KERNEL] += tally.period;
	sums->weight2 += tally.samples * *spec_value(spec, item->context->values, &field_weight2);
	sums->weight3 += tally.samples * *spec_value(spec, item->context->values, &field_weight3);
}

static void add_source(const struct row_summing *summing, struct report_row *row, const struct hit *hit)
{
	struct column_of_event column = summing->events[hit->key.context.event];
	const struct report_table *table = &summing->report->tables.items[column.table];
	unsigned classes[SOURCE_ASPECTS];

	source_classify(profile_data_source(summing->profile, hit), classes);
	array_for_each (class, classes, SOURCE_ASPECTS)
		row->rare_sums[column.member].by_source[*class] +=
			report_weighs(summing->report, &table->totals[column.member]) ? hit->weight
										      : hit->tally.period;
}

static void add_occurrence(struct report_row *row, uint32_t column, struct occurrence occurrence)
{
	if (!row->occurrences.count || column < row->graph_column) {
		row->occurrences.count = 0;
		row->graph_column = column;
	}
	if (column == row->graph_column)
		vec_push(&row->occurrences, occurrence);
}

/* A function as written, or the use of some data, lies in many places. A row leads to the costliest. */
static void keep_costliest_item(struct shard *shard, struct report_row *row, const struct item *item,
				uint64_t period)
{
	struct row_place place = { row, item->own_line ? item->own_line : item->location },
			 any = { row, NULL };

	period = ((struct place_cost *)table_insert(&shard->place_costs, &place, NULL))->period += period;
	struct place_cost *most = table_insert(&shard->place_costs, &any, NULL);
	if (period > most->period) {
		most->period = period;
		row->item = *item;
	}
}

uint32_t own_position_of(const struct report_plan *plan, struct hit_places places)
{
	return plan->traits & KEY_AS_WRITTEN ? 0 : places.own->frame_count - 1;
}

struct item row_task_item(const struct row_summing *summing, struct row_task task)
{
	const struct report *report = summing->report;
	struct hit_places places = summing->places.hits[task.index];
	const struct chain *chain = places.chain == NO_INDEX ? NULL : &report->chains.items[places.chain];
	struct item item = { .context = &summing->profile->hits[task.index].key.context,
			     .location = places.own,
			     .parent = places.parent,
			     .is_hit = task.position == OF_HIT,
			     .is_as_written = summing->plan->traits & KEY_AS_WRITTEN };

	if (item.is_hit && report->attribution.details)
		item.detail = &report->attribution.details[task.index];
	if (chain && !item.is_hit)
		item.location = chain->frames[task.position];
	if (chain && chain->own_lines)
		item.own_line = chain->own_lines[item.is_hit ? 0 : task.position];
	return item;
}

/* With --wall, a wait has none: the threads that ran meanwhile have that time. */
static uint64_t latency_in(const struct row_summing *summing, const struct sample_context *context,
			   uint64_t period)
{
	return summing->plan->latency == LATENCY_NONE ||
			       profile_state(summing->profile, context) != STATE_RUNNING
		       ? 0
		       : latency_of(period, profile_parallelism(summing->profile, context));
}

static uint64_t idle_in(const struct row_summing *summing, const struct sample_context *context,
			uint64_t period)
{
	return summing->profile->wait_sites &&
			       profile_wait_is_idle(summing->profile, profile_wait(summing->profile, context))
		       ? period
		       : 0;
}

void row_sums_add_children(const struct row_summing *summing, struct row_sums *sums,
			   const struct sample_context *context, uint64_t period)
{
	sums->with_children += period;
	sums->idle_with_children += idle_in(summing, context, period);
	sums->latency_with_children += latency_in(summing, context, period);
}

/* Returns whether the row had not met the hit before. */
static bool add_to_row(const struct row_summing *summing, struct shard *shard, struct report_row *row,
		       const struct item *item, uint32_t index)
{
	const struct hit *hit = &summing->profile->hits[index];
	struct row_sums *sums = sums_in(summing, row, item);

	if (item->is_hit) {
		tally_add(&sums->self, hit->tally);
		sums->weight += hit->weight;
		sums->idle += idle_in(summing, item->context, hit->tally.period);
		sums->latency += latency_in(summing, item->context, hit->tally.period);
	}
	if (item->is_hit && row->rare_sums) {
		add_rare_sums(summing, row, item, hit->tally, hit->key.ip.mode);
		add_source(summing, row, hit);
		if (hit->key.stack)
			array_for_each (frame, hit->key.stack->history, hit->key.stack->depth)
				history_sums_add(&row->rare_sums->branches, frame);
	}
	/* A sample counts once for a row, however often recursion brings that up. */
	if (row->last_hit == index + 1)
		return false;
	row->last_hit = index + 1;
	if (item->is_as_written || summing->plan->traits & KEY_NAMES_DATA)
		keep_costliest_item(shard, row, item, hit->tally.period);
	if (report_counts_for_children(summing->report, hit))
		row_sums_add_children(summing, sums, item->context, hit->tally.period);
	return true;
}

static void add_hit(const struct row_summing *summing, struct shard *shard, struct row_task task)
{
	const struct report_plan *plan = summing->plan;
	struct hit_places places = summing->places.hits[task.index];
	struct item item = row_task_item(summing, task);
	struct report_row *row = row_for(summing, shard, &item);

	if (!add_to_row(summing, shard, row, &item, task.index))
		return;
	for (struct report_row *above = row->above; above; above = above->above)
		add_to_row(summing, shard, above, &item, task.index);
	if (plan->keeps_occurrences ||
	    (summing->profile->hits[task.index].key.stack && plan->chains.style != CHAIN_NONE))
		add_occurrence(
			row, sums_in(summing, row, &item) - row->sums,
			(struct occurrence){ places.chain,
					     item.is_hit ? own_position_of(plan, places) : task.position,
					     item.is_hit });
}

static void add_edge(const struct row_summing *summing, struct shard *shard, size_t index)
{
	const struct edge *edge = &summing->profile->edges[index];
	struct item item = { &edge->key.context,
			     location_numbered(summing->report, &summing->places, 2 * index + 1),
			     location_numbered(summing->report, &summing->places, 2 * index),
			     .edge = &edge->key };
	struct history_sums sums = { .as_source = edge->count,
				     .cycles = edge->count * edge->key.cycles,
				     .predicted = edge->key.flags & EDGE_PREDICTED ? edge->count : 0,
				     .aborted = edge->key.flags & EDGE_ABORTED ? edge->count : 0 };

	for (struct report_row *row = row_for(summing, shard, &item); row; row = row->above) {
		tally_add(&sums_in(summing, row, &item)->self, edge_tally(edge));
		if (!row->rare_sums)
			continue;
		add_rare_sums(summing, row, &item, edge_tally(edge), item.location->ip.mode);
		history_sums_add(&row->rare_sums->branches, &sums);
	}
}

/* It has no call graph: the one row that all unmapped callers share has that. */
static void add_unmapped(const struct row_summing *summing, struct shard *shard, size_t index)
{
	const struct unmapped_caller *caller = &summing->profile->unmapped[index];
	struct code_location *location = arena_new(&shard->arena, struct code_location);
	struct item item = { .context = caller->context, .location = location };

	*location = (struct code_location){ caller->ip, code_resolve(summing->report->code, caller->ip),
					    .frames = location, .frame_count = 1 };
	if (report_admits(summing->report, location))
		row_sums_add_children(summing, sums_in(summing, row_for(summing, shard, &item), &item),
				      caller->context, caller->period);
}

void sum_shard(void *context, size_t index, UNUSED unsigned worker)
{
	struct row_summing *summing = context;
	const struct report *report = summing->report;
	struct shard *shard = &summing->shards[index];

	shard->keys = key_context_for_thread(&report->keys);
	shard->place_costs = TABLE_OF(struct place_cost, key);
	shard->values = arena_array(&shard->arena, union row_value, summing->plan->keys.count);
	shard->parts = xcalloc(report->tables.count, sizeof *shard->parts);
	array_for_each (part, shard->parts, report->tables.count) {
		part->rows = TABLE_OF(struct row_entry, hash);
		part->values = arena_array(&shard->arena, struct table, summing->plan->keys.count);
		for (uint32_t i = 0; i < summing->plan->keys.count; i++)
			part->values[i] = TABLE_OF(struct value_entry, value);
	}
	vec_for_each (task, &shard->tasks) {
		if (task->position == OF_EDGE)
			add_edge(summing, shard, task->index);
		else if (task->position == OF_UNMAPPED)
			add_unmapped(summing, shard, task->index);
		else
			add_hit(summing, shard, *task);
	}
	vec_deinit(&shard->tasks);
	table_deinit(&shard->place_costs);
}
