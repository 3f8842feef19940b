#include "view/report/rows.h"

#include "base/threads/parallel.h"

/*
 * The number of shards depends on the profile alone, since the order of rows that read alike follows from it.
 */
enum { SHARDS = 8, FEWEST_ITEMS_TO_SHARE = 1 << 14 };

/* What is to be added to a row. */
struct task {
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
	VEC(struct task) tasks;
	struct part *parts; /* one for each table */
	struct key_context keys;
	struct arena arena;
	char apart[HOST_CACHE_LINE];
};

/* Where an event's counts go. */
struct column_of_event {
	uint32_t table, member;
};

struct gathering {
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

static struct report_row *row_for(const struct gathering *gathering, struct shard *shard,
				  const struct item *item)
{
	const struct report_plan *plan = gathering->plan;
	uint32_t table = gathering->events[item->context->event].table;
	struct part *part = &shard->parts[table];
	union row_value values[MAX_COLUMNS];
	size_t size = plan->key_count * sizeof *values;
	struct row_entry *entry;
	uint64_t hash = 0;

	for (uint32_t i = 0; i < plan->key_count; i++) {
		struct key_value value = sort_key_value(plan->keys[i], &shard->keys, item);

		values[i].number = table_number(&part->values[i], &value);
		hash = hash_mix(hash, values[i].number);
	}
	while ((entry = table_insert(&part->rows, &hash, NULL))->row &&
	       memcmp(entry->row->values, values, size) != 0)
		hash++;
	if (!entry->row) {
		entry->row = new_row(&shard->arena, plan->key_count,
				     gathering->report->tables.items[table].events.count);
		entry->row->item = *item;
		memcpy(entry->row->values, values, size);
	}
	return entry->row;
}

static struct row_sums *sums_in(const struct gathering *gathering, struct report_row *row,
				const struct item *item)
{
	return &row->sums[gathering->events[item->context->event].member];
}

static const struct code_location *location_numbered(const struct gathering *gathering, size_t index)
{
	return table_at(&gathering->report->locations.table, gathering->locations.items[index]);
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

static void add_hit(const struct gathering *gathering, struct shard *shard, struct task task)
{
	const struct report *report = gathering->report;
	const struct hit *hit = &gathering->profile->hits[task.index];
	struct hit_places places = gathering->hits[task.index];
	struct occurrence occurrence = { places.chain, task.position, task.position == OF_HIT };
	struct item item = { .context = &hit->key.context, .location = places.own };

	if (occurrence.is_self) {
		item.data = hit->key.data;
		item.detail = report->attribution.details ? &report->attribution.details[task.index] : NULL;
		occurrence.position = places.own->frame_count - 1;
	} else {
		item.location = report->chains.items[places.chain].frames[task.position];
	}
	struct report_row *row = row_for(gathering, shard, &item);
	struct row_sums *sums = sums_in(gathering, row, &item);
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
	if (hit->key.stack && gathering->plan->chains.style != CHAIN_NONE)
		add_occurrence(row, sums - row->sums, occurrence);
}

static void add_edge(const struct gathering *gathering, struct shard *shard, size_t index)
{
	const struct edge *edge = &gathering->profile->edges[index];
	struct item item = { &edge->key.context,
			     location_numbered(gathering, 2 * index + 1),
			     location_numbered(gathering, 2 * index),
			     &edge->key,
			     NULL,
			     NULL };

	tally_add(&sums_in(gathering, row_for(gathering, shard, &item), &item)->self,
		  (struct tally){ edge->count, edge->count });
}

static bool admits(const struct report *report, const struct code_location *location)
{
	const struct filter *filter = &report->study->filter;

	return (location->resolved.symbol || !report->plan->hides_unresolved) &&
	       (filter->dsos.names.count + filter->symbols.names.count == 0 ||
		study_admits(report->study, location->resolved));
}

/* It has no call graph: the one row that all unmapped callers share has that. */
static void add_unmapped(const struct gathering *gathering, struct shard *shard, size_t index)
{
	const struct unmapped_caller *caller = &gathering->profile->unmapped[index];
	struct code_location *location = arena_new(&shard->arena, struct code_location);
	struct item item = { .context = caller->context, .location = location };

	*location =
		(struct code_location){ caller->ip, code_resolve(&gathering->report->study->code, caller->ip),
					.frames = location, .frame_count = 1 };
	if (admits(gathering->report, location))
		sums_in(gathering, row_for(gathering, shard, &item), &item)->with_children += caller->period;
}

static void sum_shard(void *context, size_t index, UNUSED unsigned worker)
{
	struct gathering *gathering = context;
	const struct report *report = gathering->report;
	struct shard *shard = &gathering->shards[index];

	shard->keys = key_context_for_thread(&report->keys);
	shard->parts = xcalloc(report->tables.count, sizeof *shard->parts);
	for (struct part *part = shard->parts; part < shard->parts + report->tables.count; part++) {
		part->rows = TABLE_OF(struct row_entry, hash);
		part->values = arena_array(&shard->arena, struct table, gathering->plan->key_count);
		for (uint32_t i = 0; i < gathering->plan->key_count; i++)
			part->values[i] = TABLE_OF(struct value_entry, value);
	}
	vec_for_each (task, &shard->tasks) {
		if (task->position == OF_EDGE)
			add_edge(gathering, shard, task->index);
		else if (task->position == OF_UNMAPPED)
			add_unmapped(gathering, shard, task->index);
		else
			add_hit(gathering, shard, *task);
	}
	vec_deinit(&shard->tasks);
}

static void deal(struct gathering *gathering, const struct code_location *location, size_t index,
		 uint32_t position)
{
	size_t shard = gathering->shard_count > 1 ? location_function_hash(location) % SHARDS : 0;

	vec_push(&gathering->shards[shard].tasks, (struct task){ index, position });
}

/* `next` is where the stack's locations begin. */
static const struct chain *add_chain(struct gathering *gathering, const struct hit *hit,
				     const struct code_location *own, size_t next)
{
	struct report *report = gathering->report;
	const struct stack *stack = hit->key.stack;
	struct chain *chain = vec_add(&report->chains);

	/* The first frame follows the hit where that was moved for skid. */
	const struct code_location *first = stack->history ? location_numbered(gathering, next) : own;
	*chain = (struct chain){ .hit = hit, .depth = first->frame_count };
	for (uint32_t i = 1; i < stack->depth; i++)
		chain->depth += location_numbered(gathering, next + i)->frame_count;
	const struct code_location **frame = chain->frames =
		arena_array(&report->arena, const struct code_location *, chain->depth);
	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct code_location *location = i ? location_numbered(gathering, next + i) : first;

		for (uint32_t j = 0; j < location->frame_count; j++)
			*frame++ = &location->frames[j];
	}
	return chain;
}

static void deal_hits(struct gathering *gathering)
{
	struct report *report = gathering->report;
	const struct report_plan *plan = gathering->plan;

	gathering->hits = xreallocarray(NULL, gathering->profile->hit_count, sizeof *gathering->hits);
	for (size_t index = 0, next = 0; index < gathering->profile->hit_count; index++) {
		const struct hit *hit = &gathering->profile->hits[index];
		const struct code_location *own = location_numbered(gathering, next++);

		gathering->hits[index] = (struct hit_places){ own, report->chains.count };
		if (admits(report, own))
			deal(gathering, own, index, OF_HIT);
		if (!hit->key.stack)
			continue;
		const struct chain *chain = add_chain(gathering, hit, own, next);
		next += hit->key.stack->depth;
		for (uint32_t i = 0; plan->with_children && i < chain->depth; i++) {
			uint32_t position = plan->chains.callers_first ? chain->depth - 1 - i : i;

			if (position != own->frame_count - 1 && admits(report, chain->frames[position]))
				deal(gathering, chain->frames[position], index, position);
		}
	}
	for (size_t index = 0; index < gathering->profile->unmapped_count; index++)
		deal(gathering, &(struct code_location){ .ip = gathering->profile->unmapped[index].ip },
		     index, OF_UNMAPPED);
}

/* A filter on functions or binaries keeps a branch if either end passes. */
static void deal_edges(struct gathering *gathering)
{
	for (size_t index = 0; index < gathering->profile->edge_count; index++) {
		const struct code_location *from = location_numbered(gathering, 2 * index),
					   *to = location_numbered(gathering, 2 * index + 1);

		if (admits(gathering->report, from) || admits(gathering->report, to))
			deal(gathering, gathering->is_dealt_by_source ? from : to, index, OF_EDGE);
	}
}

static void resolve_locations(struct gathering *gathering)
{
	struct report *report = gathering->report;
	const struct profile *profile = gathering->profile;

	vec_reserve(&gathering->locations,
		    gathering->plan->of_branches ? 2 * profile->edge_count : profile->hit_count);
	for (size_t i = 0; gathering->plan->of_branches && i < profile->edge_count; i++) {
		vec_push(&gathering->locations,
			 locations_add(&report->locations, profile->edges[i].key.from));
		vec_push(&gathering->locations, locations_add(&report->locations, profile->edges[i].key.to));
	}
	for (size_t i = 0; !gathering->plan->of_branches && i < profile->hit_count; i++) {
		const struct stack *stack = profile->hits[i].key.stack;

		vec_push(&gathering->locations, locations_add(&report->locations, profile->hits[i].key.ip));
		for (uint32_t j = 0; stack && j < stack->depth; j++)
			vec_push(&gathering->locations, locations_add(&report->locations, stack->frames[j]));
	}
	locations_resolve(&report->locations, &report->study->code, gathering->plan->needs);
	table_for_each (const struct code_location, location, &report->locations.table)
		key_context_add(&report->keys, location, gathering->plan->traits);
	labels_settle(&report->keys.labels);
}

static void make_totals_relative(struct gathering *gathering, size_t number)
{
	struct report_table *table = &gathering->report->tables.items[number];

	memset(table->totals, 0, table->events.count * sizeof *table->totals);
	for (unsigned shard = 0; shard < gathering->shard_count; shard++) {
		table_for_each (const struct row_entry, entry, &gathering->shards[shard].parts[number].rows) {
			for (uint32_t i = 0; i < table->events.count; i++) {
				tally_add(&table->totals[i].self, entry->row->sums[i].self);
				table->totals[i].weight += entry->row->sums[i].weight;
			}
		}
	}
}

/* After the above, since rows do not tell which of their own samples have callers. */
static void total_callers_relative(struct gathering *gathering)
{
	for (size_t i = 0; gathering->hits && i < gathering->profile->hit_count; i++) {
		const struct hit *hit = &gathering->profile->hits[i];
		struct column_of_event column = gathering->events[hit->key.context.event];

		if (!hit->key.context.lacks_callers && admits(gathering->report, gathering->hits[i].own))
			gathering->report->tables.items[column.table].totals[column.member].with_children +=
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

	for (uint32_t i = 0; i < plan->key_count; i++) {
		struct value_entry *entry = table_at(&part->values[i], row->values[i].number);

		if (!entry->shown) {
			text->size = 0;
			sort_key_text(plan->keys[i], &shard->keys, &row->item, text);
			entry->shown = arena_new(&shard->arena, struct shown_value);
			entry->shown->number = entry->value.words[0];
			entry->shown->text = arena_strndup(&shard->arena, text->data, text->size);
		}
		row->values[i].shown = entry->shown;
		row->cells[i] = plan->keys[i]->traits & KEY_SHOWS_SUM
					? summed_weight(table, row, &shard->arena)
					: entry->shown->text;
	}
}

/* Rows under the limit are taken out of the part. */
static void write_shard(void *context, size_t index, UNUSED unsigned worker)
{
	struct gathering *gathering = context;
	struct shard *shard = &gathering->shards[index];
	struct part *part = shard->parts;

	vec_for_each (table, &gathering->report->tables) {
		table_for_each (struct row_entry, entry, &part->rows) {
			if (reaches_limit(gathering->report, table, entry->row)) {
				write_cells(gathering->plan, table, shard, part, entry->row);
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
		for (uint32_t i = 0; i < report->plan->key_count; i++) {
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

static void plan_shards(struct gathering *gathering)
{
	const struct report *report = gathering->report;

	gathering->shard_count = 1;
	for (uint32_t i = gathering->plan->key_count; i--;) {
		unsigned traits = gathering->plan->keys[i]->traits;

		if (traits & KEY_IS_FUNCTION &&
		    gathering->locations.count + gathering->profile->unmapped_count >=
			    FEWEST_ITEMS_TO_SHARE) {
			gathering->shard_count = SHARDS;
			gathering->is_dealt_by_source = traits & KEY_OF_SOURCE;
		}
	}
	gathering->events = xcalloc(study_header(report->study)->events.count, sizeof *gathering->events);
	for (uint32_t table = 0; table < report->tables.count; table++)
		for (uint32_t i = 0; i < report->tables.items[table].events.count; i++)
			gathering->events[report->tables.items[table].events.events[i]->index] =
				(struct column_of_event){ table, i };
}

void report_gather_rows(struct report *report)
{
	struct gathering gathering = { .report = report,
				       .plan = report->plan,
				       .profile = &report->attribution.profile };
	struct code_store *code = &report->study->code;

	if (!report->tables.count)
		return;
	resolve_locations(&gathering);
	progress_begin(code->progress, "making the report", 0);
	plan_shards(&gathering);
	if (report->plan->of_branches)
		deal_edges(&gathering);
	else
		deal_hits(&gathering);
	parallel_for(code->threads, gathering.shard_count, sum_shard, &gathering);
	for (size_t i = 0; report->plan->is_relative && i < report->tables.count; i++)
		make_totals_relative(&gathering, i);
	if (report->plan->is_relative)
		total_callers_relative(&gathering);
	parallel_for(code->threads, gathering.shard_count, write_shard, &gathering);
	for (unsigned i = 0; i < gathering.shard_count; i++)
		take_shard(report, &gathering.shards[i]);
	vec_deinit(&gathering.locations);
	free(gathering.hits);
	free(gathering.events);
}
