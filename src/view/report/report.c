#include "view/report/report.h"

#include "analysis/paths.h"
#include "view/report/order.h"

struct row_entry {
	uint64_t hash;
	struct report_row *row;
};

/* Where an event's counts go. */
struct column_of_event {
	struct report_table *table;
	uint32_t member;
};

struct builder {
	struct report *report;
	struct column_of_event *events;
};

/* In one block, since sorted rows are read in an order that has nothing to do with where they lie. */
static struct report_row *new_row(struct report *report, const struct report_table *table,
				  const struct item *item, const uint32_t *values)
{
	uint32_t keys = report->plan->key_count, events = table->events.count;
	struct report_row *row = arena_alloc(&report->arena, 1,
					     sizeof *row + events * sizeof *row->sums +
						     keys * (sizeof *row->cells + sizeof *row->values));

	row->item = *item;
	row->sums = (struct row_sums *)(row + 1);
	row->cells = (const char **)(row->sums + events);
	row->values = memcpy(row->cells + keys, values, keys * sizeof *values);
	return row;
}

static struct report_row *row_for(struct report *report, struct report_table *table, const struct item *item)
{
	const struct report_plan *plan = report->plan;
	uint32_t values[MAX_COLUMNS];
	size_t size = plan->key_count * sizeof *values;
	struct row_entry *entry;
	uint64_t hash = 0;

	for (uint32_t i = 0; i < plan->key_count; i++) {
		struct key_value value = sort_key_value(plan->keys[i], &report->keys, item);

		values[i] = table_number(&table->values[i], &value);
		hash = hash_mix(hash, values[i]);
	}
	while ((entry = table_insert(&table->rows_by_hash, &hash, NULL))->row &&
	       memcmp(entry->row->values, values, size) != 0)
		hash++;
	if (!entry->row)
		entry->row = new_row(report, table, item, values);
	return entry->row;
}

/* Every place in the profile was added to the sites. */
static const struct site *site_of(const struct report *report, struct place place)
{
	const struct site *site = sites_find(&report->sites, place);

	if (!site)
		abort();
	return site;
}

static bool admits(const struct report *report, const struct site *site)
{
	return (site->spot.symbol || !report->plan->hides_unresolved) &&
	       study_admits(report->study, site->spot);
}

static struct chain *add_chain(struct report *report, const struct hit *hit, const struct site *own)
{
	const struct stack *stack = hit->key.stack;
	struct chain *chain = vec_add(&report->chains);
	const struct site **sites = arena_array(&report->arena, const struct site *, stack->depth);

	*chain = (struct chain){ hit, sites, 0 };
	for (uint32_t i = 0; i < stack->depth; i++) {
		/* The first frame follows the hit where that was moved for skid. */
		sites[i] = i || stack->history ? site_of(report, stack->frames[i]) : own;
		chain->depth += sites[i]->frame_count;
	}
	if (chain->depth == stack->depth)
		return chain;
	const struct site **frame = chain->frames =
		arena_array(&report->arena, const struct site *, chain->depth);
	for (uint32_t i = 0; i < stack->depth; i++)
		for (uint32_t j = 0; j < sites[i]->frame_count; j++)
			*frame++ = &sites[i]->frames[j];
	return chain;
}

/* A sample counts once for a row, however often recursion brings that up. */
static void add_occurrence(struct report *report, struct report_row *row, const struct hit *hit,
			   struct column_of_event column, struct occurrence occurrence)
{
	size_t number = (size_t)(hit - report->charges.profile.hits) + 1;

	if (row->last_hit == number)
		return;
	row->last_hit = number;
	row->sums[column.member].with_children += hit->tally.period;
	if (hit->key.stack && column.member == 0 && report->plan->chains.style != CHAIN_NONE)
		vec_push(&row->occurrences, occurrence);
}

static void add_callers(struct report *report, const struct chain *chain, struct column_of_event column,
			uint32_t own_position)
{
	struct item item = { .origin = &chain->hit->key.origin };

	for (uint32_t i = 0; i < chain->depth; i++) {
		uint32_t position = report->plan->chains.callers_first ? chain->depth - 1 - i : i;

		item.site = chain->frames[position];
		if (position != own_position && admits(report, item.site))
			add_occurrence(report, row_for(report, column.table, &item), chain->hit, column,
				       (struct occurrence){ report->chains.count - 1, position, false });
	}
}

static void add_hit(struct builder *builder, size_t index)
{
	struct report *report = builder->report;
	const struct hit *hit = &report->charges.profile.hits[index];
	struct column_of_event column = builder->events[hit->key.origin.event];
	struct item item = {
		.origin = &hit->key.origin,
		.site = site_of(report, hit->key.place),
		.data = hit->key.data,
		.touch = report->charges.touches ? &report->charges.touches[index] : NULL,
	};
	const struct chain *chain = hit->key.stack ? add_chain(report, hit, item.site) : NULL;
	uint32_t own_position = item.site->frame_count - 1;

	if (admits(report, item.site)) {
		struct report_row *row = row_for(report, column.table, &item);

		tally_add(&row->sums[column.member].self, hit->tally);
		row->sums[column.member].weight += hit->weight;
		add_occurrence(report, row, hit, column,
			       (struct occurrence){ report->chains.count - 1, own_position, true });
	}
	if (chain && report->plan->with_children)
		add_callers(report, chain, column, own_position);
}

/* A filter on functions or binaries keeps a branch if either end passes. */
static void add_edge(struct builder *builder, const struct edge *edge)
{
	struct report *report = builder->report;
	struct column_of_event column = builder->events[edge->key.origin.event];
	struct item item = {
		.origin = &edge->key.origin,
		.site = site_of(report, edge->key.to),
		.source = site_of(report, edge->key.from),
		.edge = &edge->key,
	};

	if (admits(report, item.site) || admits(report, item.source))
		tally_add(&row_for(report, column.table, &item)->sums[column.member].self,
			  (struct tally){ edge->count, edge->count });
}

static void reserve_rows(const struct report *report, struct report_table *table, size_t count)
{
	table_reserve(&table->rows_by_hash, count);
	for (uint32_t i = 0; i < report->plan->key_count; i++)
		if (report->plan->keys[i]->traits & KEY_TELLS_ADDRESSES)
			table_reserve(&table->values[i], count);
}

/* These have no call graph: the one row that all unmapped callers share has it. */
static void add_strays(struct builder *builder)
{
	struct report *report = builder->report;
	const struct profile *profile = &report->study->profile;
	struct site *site = arena_array(&report->arena, struct site, profile->stray_count);

	if (profile->has_too_many_strays)
		warnings_add(report->study->program.warnings,
			     "the call chains in %s hold over %d addresses that are in no mapping, so these "
			     "have one "
			     "row, [unknown], and none of their own. Build with -fno-omit-frame-pointer, or "
			     "record "
			     "with --call-graph dwarf.",
			     report->study->recording.name, MOST_STRAYS);
	if (profile->stray_count)
		reserve_rows(report, builder->events[profile->strays->origin->event].table,
			     profile->stray_count);
	for (size_t i = 0; i < profile->stray_count; i++, site++) {
		const struct stray *stray = &profile->strays[i];
		struct column_of_event column = builder->events[stray->origin->event];

		*site = (struct site){ stray->place, program_resolve(&report->study->program, stray->place),
				       .frames = site, .frame_count = 1 };
		if (admits(report, site))
			row_for(report, column.table, &(struct item){ stray->origin, site, .source = NULL })
				->sums[column.member]
				.with_children += stray->period;
	}
}

static void resolve_sites(struct report *report)
{
	const struct profile *profile = &report->charges.profile;

	for (size_t i = 0; report->plan->of_branches && i < profile->edge_count; i++) {
		sites_add(&report->sites, profile->edges[i].key.from);
		sites_add(&report->sites, profile->edges[i].key.to);
	}
	for (size_t i = 0; !report->plan->of_branches && i < profile->hit_count; i++) {
		const struct stack *stack = profile->hits[i].key.stack;

		sites_add(&report->sites, profile->hits[i].key.place);
		for (uint32_t j = 0; stack && j < stack->depth; j++)
			sites_add(&report->sites, stack->frames[j]);
	}
	sites_resolve(&report->sites, &report->study->program, report->plan->needs);
	table_for_each (const struct site, site, &report->sites.table)
		key_context_add(&report->keys, site, report->plan->traits);
	labels_settle(&report->keys.labels, 0);
}

static struct row_sums total_of(const struct report *report, const struct event *event)
{
	const struct event_profile *counted = &report->study->profile.events[event->index];
	struct tally branches = { counted->branches, counted->branches };

	return (struct row_sums){ report->plan->of_branches ? branches : counted->total, counted->weight, 0 };
}

static void add_tables(struct builder *builder)
{
	struct report *report = builder->report;
	struct event_set *sets;
	size_t count =
		event_sets_of(study_header(report->study), report->plan->grouping, &sets, &report->arena);

	vec_reserve(&report->tables, count);
	for (const struct event_set *set = sets; set < sets + count; set++) {
		struct report_table *table = vec_add(&report->tables);
		uint64_t samples = 0;

		table->events = *set;
		table->title = events_title(set->events, set->count, &report->arena);
		table->totals = arena_array(&report->arena, struct row_sums, set->count);
		table->rows_by_hash = TABLE_OF(struct row_entry, hash);
		table->values = arena_array(&report->arena, struct table, report->plan->key_count);
		for (uint32_t i = 0; i < report->plan->key_count; i++)
			table->values[i] = TABLE_OF(struct table_value, value);
		for (uint32_t i = 0; i < set->count; i++) {
			builder->events[set->events[i]->index] = (struct column_of_event){ table, i };
			table->totals[i] = total_of(report, set->events[i]);
			samples += table->totals[i].self.samples;
		}
		report->tables.count -= !samples;
	}
}

double report_measure(const struct report *report, const struct report_table *table,
		      const struct report_row *row, enum column_kind kind, uint32_t event)
{
	const struct row_sums *sums = &row->sums[event], *total = &table->totals[event];

	switch (kind) {
	case COLUMN_SAMPLES:
		return (double)sums->self.samples;
	case COLUMN_PERIOD:
		return (double)sums->self.period;
	case COLUMN_WEIGHT:
		return sums->self.samples ? (double)sums->weight / (double)sums->self.samples : 0;
	case COLUMN_CHILDREN:
		return percent_of((double)sums->with_children, (double)total->self.period);
	default:
		if (report->plan->by_weight && total->weight)
			return percent_of((double)sums->weight, (double)total->weight);
		return percent_of((double)sums->self.period, (double)total->self.period);
	}
}

static void make_totals_relative(struct report_table *table)
{
	memset(table->totals, 0, table->events.count * sizeof *table->totals);
	table_for_each (const struct row_entry, entry, &table->rows_by_hash) {
		for (uint32_t i = 0; i < table->events.count; i++) {
			tally_add(&table->totals[i].self, entry->row->sums[i].self);
			table->totals[i].weight += entry->row->sums[i].weight;
		}
	}
}

static bool reaches_limit(const struct report *report, const struct report_table *table,
			  const struct report_row *row)
{
	for (uint32_t i = 0; i < table->events.count; i++)
		if (report_measure(report, table, row,
				   report->plan->with_children ? COLUMN_CHILDREN : COLUMN_OVERHEAD,
				   i) >= report->plan->percent_limit)
			return true;
	return false;
}

static const char *summed_weight(struct report *report, const struct report_table *table,
				 const struct report_row *row)
{
	unsigned long long weight = 0;

	for (uint32_t i = 0; i < table->events.count; i++)
		weight += row->sums[i].weight;
	return arena_printf(&report->arena, "%llu", weight);
}

static void write_cells(struct report *report, const struct report_table *table, struct report_row *row)
{
	const struct report_plan *plan = report->plan;
	struct buffer *text = &report->keys.scratch;

	for (uint32_t i = 0; i < plan->key_count; i++) {
		struct table_value *value = table_at(&table->values[i], row->values[i]);

		if (!value->text) {
			text->size = 0;
			sort_key_text(plan->keys[i], &report->keys, &row->item, text);
			value->text = arena_strndup(&report->arena, text->data, text->size);
		}
		row->cells[i] = plan->keys[i]->traits & KEY_SHOWS_SUM ? summed_weight(report, table, row)
								      : value->text;
	}
}

static void add_ipc(struct report *report, const struct report_table *table)
{
	struct arena scratch = { 0 };
	struct subjects subjects;
	struct function function;
	struct paths paths;

	subjects_init(&subjects, report->study, &report->study->profile);
	vec_for_each (row, &table->rows) {
		struct spot spot = (*row)->item.site->spot;
		const struct subject *subject =
			spot.symbol ? subjects_find(&subjects, spot.image, spot.symbol) : NULL;

		arena_reset(&scratch);
		if (!subject || !function_decode(&function, spot.image, spot.symbol, &scratch))
			continue;
		paths_build(&paths, subject, &function, NULL, table->events.events[0]->index, report->study,
			    &scratch);
		(*row)->ipc = paths_ipc(&paths);
		(*row)->coverage = percent_of(paths.covered, function.insn_count);
	}
	subjects_deinit(&subjects);
	arena_deinit(&scratch);
}

static void finish_table(struct report *report, struct report_table *table)
{
	if (report->plan->is_relative)
		make_totals_relative(table);
	table_for_each (const struct row_entry, entry, &table->rows_by_hash) {
		if (!reaches_limit(report, table, entry->row)) {
			table->hidden_rows++;
			continue;
		}
		write_cells(report, table, entry->row);
		vec_push(&table->rows, entry->row);
	}
	report_order_rows(report, table);
	if (report->plan->of_branches && report->plan->counting.keep & KEEP_RUNS)
		add_ipc(report, table);
}

void report_build(struct report *report, struct study *study, const struct report_plan *plan)
{
	struct builder builder = { report,
				   xcalloc(study_header(study)->events.count, sizeof *builder.events) };

	*report = (struct report){ .plan = plan, .study = study };
	key_context_init(&report->keys, study, plan->full_paths);
	sites_init(&report->sites);
	charges_init(&report->charges, study, plan->charging);
	report->skid_note = charges_skid_note(&report->charges);
	resolve_sites(report);
	add_tables(&builder);

	const struct profile *profile = &report->charges.profile;
	progress_begin(study->program.progress, "making the report", 0);
	for (size_t i = 0; plan->of_branches && i < profile->edge_count; i++)
		add_edge(&builder, &profile->edges[i]);
	for (size_t i = 0; !plan->of_branches && i < profile->hit_count; i++)
		add_hit(&builder, i);
	add_strays(&builder);
	vec_for_each (table, &report->tables)
		finish_table(report, table);
	free(builder.events);
}

void report_deinit(struct report *report)
{
	vec_for_each (table, &report->tables) {
		table_for_each (const struct row_entry, entry, &table->rows_by_hash)
			vec_deinit(&entry->row->occurrences);
		for (uint32_t i = 0; i < report->plan->key_count; i++)
			table_deinit(&table->values[i]);
		table_deinit(&table->rows_by_hash);
		vec_deinit(&table->rows);
	}
	vec_deinit(&report->tables);
	vec_deinit(&report->chains);
	key_context_deinit(&report->keys);
	sites_deinit(&report->sites);
	charges_deinit(&report->charges);
	arena_deinit(&report->arena);
}
