#include "view/diff/cycles.h"

#include "analysis/diff/identity.h"

struct joined_block {
	uint64_t identity;
	uint64_t function;
	struct cycles_row row;
};

struct function_cost {
	uint64_t identity;
	uint64_t period;
};

struct bar {
	uint64_t cycles, count;
};

/* How often the runs that one branch ends took each number of cycles. */
struct histogram {
	struct resolved_address key;
	VEC(struct bar) bars;
};

struct joining {
	struct cycles_diff *diff;
	struct cycles_options options;
	struct table blocks, functions;
	struct names known;
};

static void gather_histograms(struct table *histograms, const struct side *side, const struct event *event)
{
	const struct profile *profile = side->profile;

	array_for_each (edge, profile->edges, profile->edge_count) {
		if (edge->key.context.event != event->index || !edge->key.cycles)
			continue;
		struct resolved_address key = code_resolve(side->code, edge->key.from);
		struct histogram *histogram = table_insert(histograms, &key, NULL);
		vec_push(&histogram->bars, (struct bar){ edge->key.cycles, edge->count });
	}
}

static void describe_spread(struct cycles_entry *entry, struct histogram *histogram)
{
	uint64_t count = 0, sum = 0, squares = 0, below = 0;
	unsigned next = 0;

	vec_sort_by_key(&histogram->bars);
	vec_for_each (bar, &histogram->bars) {
		count += bar->count;
		sum += bar->count * bar->cycles;
		squares += bar->count * bar->cycles * bar->cycles;
	}
	vec_for_each (bar, &histogram->bars) {
		below += bar->count;
		while (next < CYCLE_QUANTILES && (2 * next + 1) * count <= 2 * CYCLE_QUANTILES * below)
			entry->quantiles[next++] = bar->cycles;
	}
	entry->mean = (double)sum / (double)count;
	if (count > 1)
		entry->variance_of_mean =
			fmax(0, (double)squares / (double)count - entry->mean * entry->mean) /
			(double)(count - 1);
}

static void join_block(struct joining *joining, struct identity *identity, const struct block_row *block,
		       const struct table *histograms)
{
	struct cycles_diff *diff = joining->diff;

	identity_add_address(identity, block->last);
	uint64_t key = identity_take(identity, &joining->known);
	struct joined_block *joined = table_insert(&joining->blocks, &key, NULL);
	/* Of two copies of one old branch, the costlier is its match, and the other is new. */
	if (joined->row.entries && joined->row.entries[identity->side].block) {
		key = (uintptr_t)block;
		joined = table_insert(&joining->blocks, &key, NULL);
	}
	if (!joined->row.entries) {
		identity_add_function(identity, block->last);
		joined->function = identity_take(identity, &joining->known);
		joined->row.block = block;
		joined->row.entries =
			arena_array(&diff->arena, struct cycles_entry, diff->comparison->side_count);
	}
	struct cycles_entry *entry = &joined->row.entries[identity->side];
	struct histogram *histogram = table_find(histograms, &block->last->resolved);
	*entry = (struct cycles_entry){ .block = block, .variance_of_mean = NAN };
	if (histogram)
		describe_spread(entry, histogram);
}

static void join_side(struct joining *joining, uint32_t side, const struct event *event)
{
	struct identity identity = { joining->diff->comparison, side, true, { 0 } };
	struct table histograms = TABLE_OF(struct histogram, key);

	gather_histograms(&histograms, &identity.comparison->sides[side], event);
	vec_for_each (table, &joining->diff->blocks.items[side].tables)
		for (size_t i = 0; table->event == event && i < table->rows.count; i++)
			join_block(joining, &identity, &table->rows.items[i], &histograms);
	table_for_each (struct histogram, histogram, &histograms)
		vec_deinit(&histogram->bars);
	table_deinit(&histograms);
	buffer_deinit(&identity.text);
}

static void weigh_functions(struct joining *joining, const struct event *event)
{
	struct identity identity = { joining->diff->comparison, 0, true, { 0 } };
	struct code_store *code = identity.comparison->sides->code;
	const struct profile *profile = identity.comparison->sides->profile;

	array_for_each (hit, profile->hits, profile->hit_count) {
		if (hit->key.context.event != event->index)
			continue;
		identity_add_function(&identity,
				      &(struct code_location){ .resolved = code_resolve(code, hit->key.ip) });
		uint64_t key = identity_take(&identity, &joining->known);
		((struct function_cost *)table_insert(&joining->functions, &key, NULL))->period +=
			hit->tally.period;
	}
	buffer_deinit(&identity.text);
}

/* Returns whether the row is to be shown. */
static bool compute(const struct joining *joining, struct cycles_row *row)
{
	const struct cycles_entry *old = row->entries;
	bool reaches_limit = false;

	array_for_each (entry, row->entries, joining->diff->comparison->side_count) {
		reaches_limit |= entry->block && entry->block->percent >= joining->options.percent_limit;
		if (!entry->block || !old->block)
			continue;
		entry->difference = (int64_t)entry->block->average - (int64_t)old->block->average;
		entry->error = sqrt(entry->variance_of_mean + old->variance_of_mean);
		entry->error_percent = 100 * entry->error / fabs(entry->mean - old->mean);
		row->largest_difference = MAX(row->largest_difference, (uint64_t)llabs(entry->difference));
	}
	return reaches_limit && (old->block || !joining->options.only_baseline);
}

static int by_function_and_difference(const void *left, const void *right)
{
	const struct cycles_row *a = left, *b = right;
	int order = COMPARE(b->baseline_percent, a->baseline_percent)
			    ?: strcmp(a->block->binary, b->block->binary);

	order = order ?: strcmp(a->block->function, b->block->function);
	order = order ?: COMPARE(b->largest_difference, a->largest_difference);
	order = order ?: COMPARE(b->block->sums.cycles, a->block->sums.cycles);
	order = order ?: COMPARE(a->block->last->resolved.address, b->block->last->resolved.address);
	return order ?: COMPARE(!a->entries->block, !b->entries->block);
}

static void add_table(struct cycles_diff *diff, const struct event *const *events,
		      struct cycles_options options)
{
	struct joining joining = { diff, options, TABLE_OF(struct joined_block, identity),
				   TABLE_OF(struct function_cost, identity), .known = { .text = { 0 } } };
	uint64_t total = diff->comparison->sides->profile->events[events[0]->index].total.period;
	struct cycles_table table = { .events = events };

	weigh_functions(&joining, events[0]);
	for (uint32_t i = 0; i < diff->comparison->side_count; i++)
		join_side(&joining, i, events[i]);
	table_for_each (struct joined_block, joined, &joining.blocks) {
		const struct function_cost *function = table_find(&joining.functions, &joined->function);

		joined->row.baseline_percent = function ? percent_of(function->period, total) : 0;
		if (compute(&joining, &joined->row))
			vec_push(&table.rows, joined->row);
	}
	vec_sort(&table.rows, by_function_and_difference);
	if (joining.blocks.count)
		vec_push(&diff->tables, table);
	table_deinit(&joining.blocks);
	table_deinit(&joining.functions);
	names_deinit(&joining.known);
}

struct error *cycles_diff_build(struct cycles_diff *diff, struct comparison *comparison,
				struct cycles_options options)
{
	struct error *error;

	*diff = (struct cycles_diff){ .comparison = comparison, .has_spread = options.with_spread };
	vec_reserve(&diff->blocks, comparison->side_count);
	for (uint32_t i = 0; i < comparison->side_count; i++, diff->blocks.count++)
		if ((error = blocks_build(&diff->blocks.items[i], comparison->sides[i].code,
					  comparison->sides[i].profile, 0, options.full_paths)))
			return error;
	comparison_match(comparison, MATCH_INSTRUCTIONS);
	vec_for_each (match, &comparison->events)
		add_table(diff, match->events, options);
	return NULL;
}

void cycles_diff_deinit(struct cycles_diff *diff)
{
	vec_for_each (table, &diff->tables)
		vec_deinit(&table->rows);
	vec_for_each (blocks, &diff->blocks)
		blocks_deinit(blocks);
	vec_deinit(&diff->tables);
	vec_deinit(&diff->blocks);
	arena_deinit(&diff->arena);
}
