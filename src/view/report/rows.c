/*
 * Sums a profile into the rows of a report's tables. Where one key is the function, two items of different
 * functions never share a row, so items are dealt out by function to shards that are summed side by side.
 */
#include "profile/fields.h"
#include "profile/waits.h"
#include "view/report/steps.h"

/* The number of shards depends on the profile alone, since it decides the order of rows that read alike. */
enum { SHARDS = 8, FEWEST_ITEMS_TO_SHARE = 1 << 14 };

/* What is to be added to a row. */
struct row_task {
	uint32_t index; /* of the hit, the edge or the unmapped caller */
	uint32_t position; /* in the hit's chain, or one of these: */
};

#define OF_HIT UINT32_MAX
#define OF_EDGE (UINT32_MAX - 1)
#define OF_UNMAPPED (UINT32_MAX - 2)

struct row_entry {
	uint64_t hash;
	struct report_row *row;
};

struct value_entry {
	struct key_value value;
	struct shown_value *shown;
};

/* What one place has added to a row. Without a place, the most that any has. */
struct place_cost {
	struct row_place {
		const struct report_row *row;
		const struct code_location *place;
	} key;
	uint64_t period;
};

/* One shard's part of a table. */
struct part {
	struct table rows;
	struct table *values; /* one for each key */
	size_t hidden_rows;
};

struct shard {
	VEC(struct row_task) tasks;
	struct part *parts; /* one for each table */
	struct key_context keys;
	union row_value *values; /* of the item at hand, for each key */
	struct table place_costs;
	struct arena arena;
	char apart[HOST_CACHE_LINE];
};

/* Where an event's counts go. */
struct column_of_event {
	uint32_t table, member;
};

struct row_summing {
	struct report *report;
	const struct report_plan *plan;
	const struct profile *profile;
	struct column_of_event *events;
	struct report_places places;
	struct shard shards[SHARDS];
	unsigned shard_count;
	bool is_dealt_by_source;
};

/* In one block, since sorted rows are read in an order that has nothing to do with where they lie. */
static struct report_row *new_row(struct arena *arena, uint32_t keys, uint32_t events)
{
	struct report_row *row = arena_alloc(arena, 1,
					     sizeof *row + events * sizeof *row->sums +
						     keys * (sizeof *row->cells + sizeof *row->values));

	row->sums = (struct row_sums *)(row + 1);
	row->cells = (const char **)(row->sums + events);
	row->values = (union row_value *)(row->cells + keys);
	return row;
}

static struct report_row *row_for(const struct row_summing *summing, struct shard *shard,
				  const struct item *item)
{
	const struct report_plan *plan = summing->plan;
	uint32_t table = summing->events[item->context->event].table;
	struct part *part = &shard->parts[table];
	union row_value *values = shard->values;
	size_t size = plan->keys.count * sizeof *values;
	struct row_entry *entry;
	uint64_t hash = 0;

	for (uint32_t i = 0; i < plan->keys.count; i++) {
		struct key_value value = sort_key_value(plan->keys.items[i], &shard->keys, item);

		values[i].number = table_number(&part->values[i], &value);
		hash = hash_mix(hash, values[i].number);
	}
	while ((entry = table_insert(&part->rows, &hash, NULL))->row &&
	       memcmp(entry->row->values, values, size) != 0)
		hash++;
	if (!entry->row) {
		entry->row = new_row(&shard->arena, plan->keys.count,
				     summing->report->tables.items[table].events.count);
		entry->row->item = *item;
		memcpy(entry->row->values, values, size);
	}
	return entry->row;
}

static struct row_sums *sums_in(const struct row_summing *summing, struct report_row *row,
				const struct item *item)
{
	return &row->sums[summing->events[item->context->event].member];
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

/* Where in its chain the hit itself is. */
static uint32_t own_position(const struct report_plan *plan, struct hit_places places)
{
	return plan->traits & KEY_AS_WRITTEN ? 0 : places.own->frame_count - 1;
}

static struct item item_of(const struct row_summing *summing, struct row_task task)
{
	const struct report *report = summing->report;
	struct hit_places places = summing->places.hits[task.index];
	const struct chain *chain = places.chain == NO_INDEX ? NULL : &report->chains.items[places.chain];
	struct item item = { .context = &summing->profile->hits[task.index].key.context,
			     .location = places.own,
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

static void add_to_children(const struct row_summing *summing, struct row_sums *sums,
			    const struct sample_context *context, uint64_t period)
{
	sums->with_children += period;
	sums->idle_with_children += idle_in(summing, context, period);
	sums->latency_with_children += latency_in(summing, context, period);
}

static void add_hit(const struct row_summing *summing, struct shard *shard, struct row_task task)
{
	const struct report_plan *plan = summing->plan;
	const struct hit *hit = &summing->profile->hits[task.index];
	struct hit_places places = summing->places.hits[task.index];
	struct item item = item_of(summing, task);
	struct report_row *row = row_for(summing, shard, &item);
	struct row_sums *sums = sums_in(summing, row, &item);

	if (item.is_hit) {
		tally_add(&sums->self, hit->tally);
		sums->weight += hit->weight;
		sums->idle += idle_in(summing, item.context, hit->tally.period);
		sums->latency += latency_in(summing, item.context, hit->tally.period);
	}
	/* A sample counts once for a row, however often recursion brings that up. */
	if (row->last_hit == task.index + 1)
		return;
	row->last_hit = task.index + 1;
	if (item.is_as_written || plan->traits & KEY_NAMES_DATA)
		keep_costliest_item(shard, row, &item, hit->tally.period);
	if (report_counts_for_children(summing->report, hit))
		add_to_children(summing, sums, item.context, hit->tally.period);
	if (plan->keeps_occurrences || (hit->key.stack && plan->chains.style != CHAIN_NONE))
		add_occurrence(row, sums - row->sums,
			       (struct occurrence){ places.chain,
						    item.is_hit ? own_position(plan, places) : task.position,
						    item.is_hit });
}

static void add_edge(const struct row_summing *summing, struct shard *shard, size_t index)
{
	const struct edge *edge = &summing->profile->edges[index];
	struct item item = { &edge->key.context,
			     location_numbered(summing->report, &summing->places, 2 * index + 1),
			     location_numbered(summing->report, &summing->places, 2 * index),
			     .edge = &edge->key };

	tally_add(&sums_in(summing, row_for(summing, shard, &item), &item)->self, edge_tally(edge));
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
		add_to_children(summing, sums_in(summing, row_for(summing, shard, &item), &item),
				caller->context, caller->period);
}

static void sum_shard(void *context, size_t index, UNUSED unsigned worker)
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

static void deal(struct row_summing *summing, const struct code_location *location, size_t index,
		 uint32_t position)
{
	size_t shard = summing->shard_count > 1 ? location_function_hash(location) % SHARDS : 0;

	vec_push(&summing->shards[shard].tasks, (struct row_task){ index, position });
}

/* The callers beyond the last line of the user's are nobody's cost. */
static bool admits_task(const struct row_summing *summing, struct row_task task,
			const struct code_location **location)
{
	struct item item = item_of(summing, task);

	*location = item.location;
	return (item.is_hit || item.own_line || !(summing->plan->traits & KEY_IS_OWN_LINE)) &&
	       report_admits_with_line(summing->report, item.location, item.own_line);
}

static void deal_hits(struct row_summing *summing)
{
	const struct report_plan *plan = summing->plan;
	const struct code_location *location;

	for (size_t index = 0; index < summing->profile->hit_count; index++) {
		struct hit_places places = summing->places.hits[index];
		uint32_t depth = plan->with_children && places.chain != NO_INDEX
					 ? summing->report->chains.items[places.chain].depth
					 : 0;

		if (admits_task(summing, (struct row_task){ index, OF_HIT }, &location))
			deal(summing, location, index, OF_HIT);
		for (uint32_t i = 0; i < depth; i++) {
			uint32_t position = plan->chains.callers_first ? depth - 1 - i : i;

			if (position != own_position(plan, places) &&
			    admits_task(summing, (struct row_task){ index, position }, &location))
				deal(summing, location, index, position);
		}
	}
	for (size_t index = 0; index < summing->profile->unmapped_count; index++)
		deal(summing, &(struct code_location){ .ip = summing->profile->unmapped[index].ip }, index,
		     OF_UNMAPPED);
}

/* A filter on functions or binaries keeps a branch if either end passes. */
static void deal_edges(struct row_summing *summing)
{
	for (size_t index = 0; index < summing->profile->edge_count; index++) {
		const struct code_location *from = location_numbered(summing->report, &summing->places,
								     2 * index),
					   *to = location_numbered(summing->report, &summing->places,
								   2 * index + 1);

		if (report_admits(summing->report, from) || report_admits(summing->report, to))
			deal(summing, summing->is_dealt_by_source ? from : to, index, OF_EDGE);
	}
}

static void make_totals_relative(struct row_summing *summing, size_t number)
{
	struct report_table *table = &summing->report->tables.items[number];

	memset(table->totals, 0, table->events.count * sizeof *table->totals);
	for (unsigned shard = 0; shard < summing->shard_count; shard++) {
		table_for_each (const struct row_entry, entry, &summing->shards[shard].parts[number].rows) {
			for (uint32_t i = 0; i < table->events.count; i++) {
				tally_add(&table->totals[i].self, entry->row->sums[i].self);
				table->totals[i].weight += entry->row->sums[i].weight;
				table->totals[i].latency += entry->row->sums[i].latency;
			}
		}
	}
}

/* After the above, since rows do not tell which of their own samples have callers. */
static void total_callers_relative(struct row_summing *summing)
{
	for (size_t i = 0; summing->places.hits && i < summing->profile->hit_count; i++) {
		const struct hit *hit = &summing->profile->hits[i];
		struct column_of_event column = summing->events[hit->key.context.event];
		const struct code_location *location;

		if (report_counts_for_children(summing->report, hit) &&
		    admits_task(summing, (struct row_task){ i, OF_HIT }, &location))
			add_to_children(summing,
					&summing->report->tables.items[column.table].totals[column.member],
					&hit->key.context, hit->tally.period);
	}
}

static bool reaches_limit(const struct report *report, const struct report_table *table,
			  const struct report_row *row)
{
	return report->plan->percent_limit <= 0 ||
	       report_row_percent(report, table, row) >= report->plan->percent_limit;
}

static const char *summed_weight(const struct report_table *table, const struct report_row *row,
				 struct arena *arena)
{
	unsigned long long weight = 0;

	for (uint32_t i = 0; i < table->events.count; i++)
		weight += row->sums[i].weight;
	return arena_printf(arena, "%llu", weight);
}

static void write_cells(const struct report_plan *plan, const struct report_table *table, struct shard *shard,
			struct part *part, struct report_row *row)
{
	struct buffer *text = &shard->keys.scratch;

	for (uint32_t i = 0; i < plan->keys.count; i++) {
		struct value_entry *entry = table_at(&part->values[i], row->values[i].number);

		if (!entry->shown) {
			text->size = 0;
			sort_key_text(plan->keys.items[i], &shard->keys, &row->item, text);
			entry->shown = arena_new(&shard->arena, struct shown_value);
			entry->shown->number = entry->value.words[0];
			entry->shown->text = arena_strndup(&shard->arena, text->data, text->size);
		}
		row->values[i].shown = entry->shown;
		row->cells[i] = plan->keys.items[i]->traits & KEY_SHOWS_SUM
					? summed_weight(table, row, &shard->arena)
					: entry->shown->text;
	}
}

/* Rows under the limit are taken out of the part. */
static void write_shard(void *context, size_t index, UNUSED unsigned worker)
{
	struct row_summing *summing = context;
	struct shard *shard = &summing->shards[index];
	struct part *part = shard->parts;

	vec_for_each (table, &summing->report->tables) {
		table_for_each (struct row_entry, entry, &part->rows) {
			if (reaches_limit(summing->report, table, entry->row)) {
				write_cells(summing->plan, table, shard, part, entry->row);
			} else {
				vec_deinit(&entry->row->occurrences);
				entry->row = NULL;
				part->hidden_rows++;
			}
		}
		part++;
	}
}

static void take_shard(struct report *report, struct shard *shard)
{
	struct part *part = shard->parts;

	vec_for_each (table, &report->tables) {
		table_for_each (const struct row_entry, entry, &part->rows)
			if (entry->row)
				vec_push(&table->rows, entry->row);
		for (uint32_t i = 0; i < report->plan->keys.count; i++) {
			table_for_each (const struct value_entry, entry, &part->values[i])
				if (entry->shown)
					vec_push(&table->values[i], entry->shown);
			table_deinit(&part->values[i]);
		}
		table->hidden_rows += part->hidden_rows;
		table_deinit(&part++->rows);
	}
	free(shard->parts);
	key_context_deinit_for_thread(&shard->keys);
	arena_adopt(&report->arena, &shard->arena);
}

static void plan_shards(struct row_summing *summing)
{
	const struct report *report = summing->report;

	summing->shard_count = 1;
	for (uint32_t i = summing->plan->keys.count; i--;) {
		unsigned traits = summing->plan->keys.items[i]->traits;

		if (traits & KEY_IS_FUNCTION && !(summing->plan->traits & KEY_AS_WRITTEN) &&
		    summing->places.numbers.count + summing->profile->unmapped_count >=
			    FEWEST_ITEMS_TO_SHARE) {
			summing->shard_count = SHARDS;
			summing->is_dealt_by_source = traits & KEY_OF_SOURCE;
		}
	}
	summing->events = xcalloc(report->profile->recording.header->events.count, sizeof *summing->events);
	for (uint32_t table = 0; table < report->tables.count; table++)
		for (uint32_t i = 0; i < report->tables.items[table].events.count; i++)
			summing->events[report->tables.items[table].events.events[i]->index] =
				(struct column_of_event){ table, i };
}

void report_gather_rows(struct report *report)
{
	struct row_summing summing = { .report = report,
				       .plan = report->plan,
				       .profile = &report->attribution.profile };
	struct code_store *code = report->code;

	if (!report->tables.count)
		return;
	report_find_places(report, &summing.places);
	plan_shards(&summing);
	if (report->plan->of_branches)
		deal_edges(&summing);
	else
		deal_hits(&summing);
	parallel_for(code->threads, summing.shard_count, sum_shard, &summing);
	for (size_t i = 0; report->plan->is_relative && i < report->tables.count; i++)
		make_totals_relative(&summing, i);
	if (report->plan->is_relative)
		total_callers_relative(&summing);
	parallel_for(code->threads, summing.shard_count, write_shard, &summing);
	for (unsigned i = 0; i < summing.shard_count; i++)
		take_shard(report, &summing.shards[i]);
	report_places_deinit(&summing.places);
	free(summing.events);
}
