/*
 * Sums a profile into the rows of a report's tables. Where one key is the function, two items of different
 * functions never share a row, so items are dealt out by function to shards that are summed side by side.
 */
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
	VEC(uint32_t)
	locations; /* the numbers of each edge's two, or of each hit's and then those of its stack */
	struct hit_places {
		const struct code_location *own;
		uint32_t chain;
	} * hits;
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

static const struct code_location *location_numbered(const struct row_summing *summing, size_t index)
{
	return table_at(&summing->report->locations.table, summing->locations.items[index]);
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

static void add_hit(const struct row_summing *summing, struct shard *shard, struct row_task task)
{
	const struct report *report = summing->report;
	const struct hit *hit = &summing->profile->hits[task.index];
	struct hit_places places = summing->hits[task.index];
	struct occurrence occurrence = { places.chain, task.position, task.position == OF_HIT };
	struct item item = { .context = &hit->key.context, .location = places.own };

	if (occurrence.is_self) {
		item.is_hit = true;
		item.detail = report->attribution.details ? &report->attribution.details[task.index] : NULL;
		occurrence.position = places.own->frame_count - 1;
	} else {
		item.location = report->chains.items[places.chain].frames[task.position];
	}
	struct report_row *row = row_for(summing, shard, &item);
	struct row_sums *sums = sums_in(summing, row, &item);
	if (occurrence.is_self) {
		tally_add(&sums->self, hit->tally);
		sums->weight += hit->weight;
	}
	/* A sample counts once for a row, however often recursion brings that up. */
	if (row->last_hit == task.index + 1)
		return;
	row->last_hit = task.index + 1;
	if (!hit->key.context.lacks_callers)
		sums->with_children += hit->tally.period;
	if (hit->key.stack && summing->plan->chains.style != CHAIN_NONE)
		add_occurrence(row, sums - row->sums, occurrence);
}

static void add_edge(const struct row_summing *summing, struct shard *shard, size_t index)
{
	const struct edge *edge = &summing->profile->edges[index];
	struct item item = { &edge->key.context, location_numbered(summing, 2 * index + 1),
			     location_numbered(summing, 2 * index), .edge = &edge->key };

	tally_add(&sums_in(summing, row_for(summing, shard, &item), &item)->self, edge_tally(edge));
}

static bool admits(const struct report *report, const struct code_location *location)
{
	const struct code_store *code = report->code;

	return (location->resolved.symbol || !report->plan->hides_unresolved) &&
	       (code->dsos.names.count + code->symbols.names.count == 0 ||
		code_admits(code, location->resolved));
}

/* It has no call graph: the one row that all unmapped callers share has that. */
static void add_unmapped(const struct row_summing *summing, struct shard *shard, size_t index)
{
	const struct unmapped_caller *caller = &summing->profile->unmapped[index];
	struct code_location *location = arena_new(&shard->arena, struct code_location);
	struct item item = { .context = caller->context, .location = location };

	*location = (struct code_location){ caller->ip, code_resolve(summing->report->code, caller->ip),
					    .frames = location, .frame_count = 1 };
	if (admits(summing->report, location))
		sums_in(summing, row_for(summing, shard, &item), &item)->with_children += caller->period;
}

static void sum_shard(void *context, size_t index, UNUSED unsigned worker)
{
	struct row_summing *summing = context;
	const struct report *report = summing->report;
	struct shard *shard = &summing->shards[index];

	shard->keys = key_context_for_thread(&report->keys);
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
}

static void deal(struct row_summing *summing, const struct code_location *location, size_t index,
		 uint32_t position)
{
	size_t shard = summing->shard_count > 1 ? location_function_hash(location) % SHARDS : 0;

	vec_push(&summing->shards[shard].tasks, (struct row_task){ index, position });
}

/* `next` is where the stack's locations begin. */
static const struct chain *add_chain(struct row_summing *summing, const struct hit *hit,
				     const struct code_location *own, size_t next)
{
	struct report *report = summing->report;
	const struct stack *stack = hit->key.stack;
	struct chain *chain = vec_add(&report->chains);

	/* The first frame follows the hit where that was moved for skid. */
	const struct code_location *first = stack->history ? location_numbered(summing, next) : own;
	*chain = (struct chain){ .hit = hit, .depth = first->frame_count };
	for (uint32_t i = 1; i < stack->depth; i++)
		chain->depth += location_numbered(summing, next + i)->frame_count;
	const struct code_location **frame = chain->frames =
		arena_array(&report->arena, const struct code_location *, chain->depth);
	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct code_location *location = i ? location_numbered(summing, next + i) : first;

		for (uint32_t j = 0; j < location->frame_count; j++)
			*frame++ = &location->frames[j];
	}
	return chain;
}

static void deal_hits(struct row_summing *summing)
{
	struct report *report = summing->report;
	const struct report_plan *plan = summing->plan;

	summing->hits = xreallocarray(NULL, summing->profile->hit_count, sizeof *summing->hits);
	for (size_t index = 0, next = 0; index < summing->profile->hit_count; index++) {
		const struct hit *hit = &summing->profile->hits[index];
		const struct code_location *own = location_numbered(summing, next++);

		summing->hits[index] = (struct hit_places){ own, report->chains.count };
		if (admits(report, own))
			deal(summing, own, index, OF_HIT);
		if (!hit->key.stack)
			continue;
		const struct chain *chain = add_chain(summing, hit, own, next);
		next += hit->key.stack->depth;
		for (uint32_t i = 0; plan->with_children && i < chain->depth; i++) {
			uint32_t position = plan->chains.callers_first ? chain->depth - 1 - i : i;

			if (position != own->frame_count - 1 && admits(report, chain->frames[position]))
				deal(summing, chain->frames[position], index, position);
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
		const struct code_location *from = location_numbered(summing, 2 * index),
					   *to = location_numbered(summing, 2 * index + 1);

		if (admits(summing->report, from) || admits(summing->report, to))
			deal(summing, summing->is_dealt_by_source ? from : to, index, OF_EDGE);
	}
}

static void resolve_locations(struct row_summing *summing)
{
	struct report *report = summing->report;
	const struct profile *profile = summing->profile;

	vec_reserve(&summing->locations,
		    summing->plan->of_branches ? 2 * profile->edge_count : profile->hit_count);
	for (size_t i = 0; summing->plan->of_branches && i < profile->edge_count; i++) {
		vec_push(&summing->locations, locations_add(&report->locations, profile->edges[i].key.from));
		vec_push(&summing->locations, locations_add(&report->locations, profile->edges[i].key.to));
	}
	for (size_t i = 0; !summing->plan->of_branches && i < profile->hit_count; i++) {
		const struct stack *stack = profile->hits[i].key.stack;

		vec_push(&summing->locations, locations_add(&report->locations, profile->hits[i].key.ip));
		for (uint32_t j = 0; stack && j < stack->depth; j++)
			vec_push(&summing->locations, locations_add(&report->locations, stack->frames[j]));
	}
	key_context_resolve(&report->keys, &report->locations, summing->plan->needs, summing->plan->traits);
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
			}
		}
	}
}

/* After the above, since rows do not tell which of their own samples have callers. */
static void total_callers_relative(struct row_summing *summing)
{
	for (size_t i = 0; summing->hits && i < summing->profile->hit_count; i++) {
		const struct hit *hit = &summing->profile->hits[i];
		struct column_of_event column = summing->events[hit->key.context.event];

		if (!hit->key.context.lacks_callers && admits(summing->report, summing->hits[i].own))
			summing->report->tables.items[column.table].totals[column.member].with_children +=
				hit->tally.period;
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

		if (traits & KEY_IS_FUNCTION &&
		    summing->locations.count + summing->profile->unmapped_count >= FEWEST_ITEMS_TO_SHARE) {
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
	resolve_locations(&summing);
	progress_begin(code->progress, "making the report", 0);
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
	vec_deinit(&summing.locations);
	free(summing.hits);
	free(summing.events);
}
