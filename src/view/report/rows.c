/*
 * Sums a profile into the rows of a report's tables. Where one key is the function, two items of different
 * functions never share a row, so items are dealt out by function to shards that are summed side by side.
 * The upper rows of a hierarchy have many functions, so that is summed in one.
 */
#include "view/report/row_sums.h"

/* The number of shards depends on the profile alone, since it decides the order of rows that read alike. */
enum { FEWEST_ITEMS_TO_SHARE = 1 << 14 };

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
	struct item item = row_task_item(summing, task);

	*location = item.location;
	return (item.parent || !summing->plan->excludes_other) &&
	       (item.is_hit || item.own_line || !(summing->plan->traits & KEY_IS_OWN_LINE)) &&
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

			if (position != own_position_of(plan, places) &&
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
			for (uint32_t i = 0; !entry->row->above && i < table->events.count; i++) {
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
			row_sums_add_children(
				summing, &summing->report->tables.items[column.table].totals[column.member],
				&hit->key.context, hit->tally.period);
	}
}

static bool reaches_limit(const struct report *report, const struct report_table *table,
			  const struct report_row *row)
{
	const struct report_plan *plan = report->plan;
	uint64_t samples = 0;

	for (uint32_t i = 0; plan->least_samples && i < table->events.count; i++)
		samples += row->sums[i].self.samples;
	return samples >= plan->least_samples &&
	       (plan->percent_limit <= 0 || report_row_percent(report, table, row) >= plan->percent_limit) &&
	       (!row->above || reaches_limit(report, table, row->above));
}

/* The cell of a key that shows a sum over the row. All its samples have one `value`. */
static const char *summed_cell(const struct dimension *key, const struct report_table *table,
			       struct shard *shard, const struct report_row *row, uint64_t value)
{
	struct buffer *text = &shard->keys.scratch;
	struct item item = row->item;
	uint64_t samples = 0;

	text->size = 0;
	for (uint32_t i = 0; i < table->events.count; i++)
		samples += row->sums[i].self.samples;
	if (key->traits & KEY_SHOWS_SUM) {
		buffer_decimal(text, samples * value, 0);
	} else {
		item.branches = &row->rare_sums->branches;
		sort_key_text(key, &shard->keys, &item, text);
	}
	return buffer_drain(text, &shard->arena);
}

static void write_cells(const struct report_plan *plan, const struct report_table *table, struct shard *shard,
			struct part *part, struct report_row *row)
{
	static const struct shown_value none = { .text = "" };
	struct buffer *text = &shard->keys.scratch;

	for (uint32_t i = 0; i < plan->keys.count; i++) {
		if (row->values[i].number == NO_VALUE) {
			row->values[i].shown = &none;
			row->cells[i] = none.text;
			continue;
		}
		struct value_entry *entry = table_at(&part->values[i], row->values[i].number);
		if (!entry->shown) {
			text->size = 0;
			sort_key_text(plan->keys.items[i], &shard->keys, &row->item, text);
			entry->shown = arena_new(&shard->arena, struct shown_value);
			entry->shown->number = entry->value.words[0];
			entry->shown->text = arena_strndup(&shard->arena, text->data, text->size);
		}
		row->values[i].shown = entry->shown;
		row->cells[i] =
			plan->keys.items[i]->traits & (KEY_SHOWS_SUM | KEY_SUMS_BRANCHES)
				? summed_cell(plan->keys.items[i], table, shard, row, entry->shown->number)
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
				part->hidden_rows += report_row_is_leaf(table, entry->row);
				entry->row = NULL;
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
		    !summing->plan->is_hierarchy &&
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
