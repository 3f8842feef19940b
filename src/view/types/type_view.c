#include "view/types/type_view.h"

#include "base/text.h"
#include "code/locations.h"
#include "code/symbol_names.h"
#include "perfdata/header/features.h"
#include "profile/fields.h"
#include "view/labels.h"
#include "view/types/choice.h"

/* A hit on a type that is shown. */
struct member_hit {
	const struct hit *hit;
	const struct data_access *access;
	const struct code_location *location;
	uint32_t column; /* its event's place in the section */
	uint32_t type, row;
};

struct type_sum {
	const struct data_type *type;
	struct tally *tallies;
	uint32_t shown; /* its place among the section's types, or NO_INDEX */
};

struct type_view_builder {
	struct code_store *code;
	const struct attribution *attribution;
	const struct type_view_options *options;
	struct arena *arena;
	struct type_section *section;
	uint32_t *columns; /* for each of the recording's events; NO_INDEX if it is not in the section */
	struct ordered *by_event; /* the hits' indices; NULL if there is only one section */
	struct range hits; /* of that order: those of the section's events, and of any between them */
	struct table sums;
	VEC(struct member_hit) visits;
	struct code_locations locations;
	struct labels labels;
};

void type_view_ask(struct profile_spec *spec, const struct header *header)
{
	attribution_ask(spec, header, (struct attribution_options){ .finds_types = true });
	spec_add_if_recorded(spec, &field_data_source, header);
}

bool member_is_sampled(const struct type_section *section, const struct member_costs *member)
{
	for (uint32_t i = 0; i < section->events.count; i++)
		if (member->costs[i].all.samples)
			return true;
	return false;
}

#define per_event(builder, type) arena_array((builder)->arena, type, (builder)->section->events.count)

/* The hit at a place in the order by event, before it is known what it touches. */
static struct member_hit hit_at(const struct type_view_builder *builder, size_t at)
{
	size_t index = builder->by_event ? builder->by_event[at].index : at;
	const struct hit *hit = &builder->attribution->profile.hits[index];

	return (struct member_hit){ hit, &builder->attribution->details[index].access,
				    .column = builder->columns[hit->key.context.event] };
}

static void sum_types(struct type_view_builder *builder)
{
	struct type_section *section = builder->section;

	for (enum access_class each = 0; each < CLASS_COUNT; each++)
		section->classes[each] = per_event(builder, struct tally);
	for (size_t at = builder->hits.start; at < builder->hits.end; at++) {
		struct member_hit visit = hit_at(builder, at);

		if (visit.column == NO_INDEX)
			continue;
		tally_add(&section->classes[visit.access->class][visit.column], visit.hit->tally);
		section->has_weights |= visit.hit->weight != 0;
		if (visit.access->class != CLASS_TYPED)
			continue;
		struct type_sum *sum = table_insert(&builder->sums, &visit.access->type, NULL);
		if (!sum->tallies)
			sum->tallies = per_event(builder, struct tally);
		tally_add(&sum->tallies[visit.column], visit.hit->tally);
	}
}

static int compare_types(const void *left, const void *right)
{
	const struct hot_type *a = left, *b = right;

	return COMPARE(b->heat, a->heat) ?: data_type_compare(a->type, b->type);
}

static void choose_types(struct type_view_builder *builder)
{
	struct type_section *section = builder->section;

	section->types = arena_array(builder->arena, struct hot_type, builder->sums.count);
	table_for_each (struct type_sum, sum, &builder->sums) {
		struct hot_type type = { .type = sum->type };
		bool is_hot = false;

		sum->shown = NO_INDEX;
		if (builder->options->name && !type_answers_to(sum->type, builder->options->name))
			continue;
		for (uint32_t i = 0; i < section->events.count; i++) {
			type.heat += section_percent(builder->section, i, sum->tallies[i]);
			is_hot |= section_percent(builder->section, i, sum->tallies[i]) >=
				  builder->options->percent_limit;
		}
		if (is_hot)
			section->types[section->type_count++] = type;
		else
			section->hidden_types++;
	}
	qsort(section->types, section->type_count, sizeof *section->types, compare_types);
	for (uint32_t i = 0; i < section->type_count; i++) {
		struct hot_type *type = &section->types[i];

		((struct type_sum *)table_insert(&builder->sums, &type->type, NULL))->shown = i;
		type->outline = outline_of(type->type, builder->arena);
		type->members = arena_array(builder->arena, struct member_costs, type->outline.count);
		for (uint32_t row = 0; row < type->outline.count; row++)
			type->members[row].costs = per_event(builder, struct data_cost);
	}
}

static int compare_members(const struct member_hit *a, const struct member_hit *b)
{
	return COMPARE(a->type, b->type) ?: COMPARE(a->row, b->row);
}

static int compare_lines(const struct member_hit *left, const struct member_hit *right)
{
	const struct code_location *a = left->location, *b = right->location;

	if (a->resolved.image != b->resolved.image)
		return COMPARE(a->resolved.image->index, b->resolved.image->index);
	if (a->resolved.symbol != b->resolved.symbol)
		return COMPARE(a->resolved.symbol ? a->resolved.symbol->start + 1 : 0,
			       b->resolved.symbol ? b->resolved.symbol->start + 1 : 0);
	if (a->line.file != b->line.file)
		return strcmp(a->line.file ? a->line.file->path : "", b->line.file ? b->line.file->path : "");
	return COMPARE(a->line.line, b->line.line);
}

static int compare_addresses(const struct member_hit *a, const struct member_hit *b)
{
	return COMPARE(a->location->resolved.address, b->location->resolved.address);
}

static int compare_visits(const void *a, const void *b)
{
	return compare_members(a, b) ?: compare_lines(a, b) ?: compare_addresses(a, b);
}

static void gather_visits(struct type_view_builder *builder)
{
	for (size_t at = builder->hits.start; at < builder->hits.end; at++) {
		struct member_hit visit = hit_at(builder, at);
		const struct type_sum *sum = visit.access->class == CLASS_TYPED
						     ? table_find(&builder->sums, &visit.access->type)
						     : NULL;

		if (visit.column == NO_INDEX || !sum || sum->shown == NO_INDEX)
			continue;
		visit.type = sum->shown;
		visit.row = outline_find(&builder->section->types[sum->shown].outline, visit.access);
		vec_push(&builder->visits, visit);
		locations_add(&builder->locations, visit.hit->key.ip);
	}
	locations_resolve(&builder->locations, builder->code, DEBUG_LINES | DEBUG_FRAMES);
	vec_for_each (visit, &builder->visits) {
		visit->location = locations_find(&builder->locations, visit->hit->key.ip);
		if (visit->location->line.file)
			labels_add_path(&builder->labels, visit->location->line.file->path);
	}
	labels_settle(&builder->labels);
	vec_sort(&builder->visits, compare_visits);
}

/* Neighbours among the sorted visits. */
struct member_hits {
	const struct member_hit *first, *end;
};

typedef int visit_order(const struct member_hit *a, const struct member_hit *b);

/* Takes from the start of `rest` all that are alike. */
static struct member_hits take_alike(struct member_hits *rest, visit_order *compare)
{
	const struct member_hit *first = rest->first;

	while (rest->first < rest->end && compare(first, rest->first) == 0)
		rest->first++;
	return (struct member_hits){ first, rest->first };
}

static uint32_t count_kinds(struct member_hits rest, visit_order *compare)
{
	uint32_t count = 0;

	for (; rest.first < rest.end; count++)
		take_alike(&rest, compare);
	return count;
}

static void add_costs(struct data_cost *costs, struct member_hits visits)
{
	for (const struct member_hit *visit = visits.first; visit < visits.end; visit++) {
		struct data_cost *cost = &costs[visit->column];

		tally_add(&cost->all, visit->hit->tally);
		if (visit->access->reads)
			tally_add(&cost->reads, visit->hit->tally);
		if (visit->access->writes)
			tally_add(&cost->writes, visit->hit->tally);
		cost->weight += visit->hit->weight;
	}
}

static struct member_instruction instruction_of(struct type_view_builder *builder, struct member_hits visits)
{
	struct member_instruction instruction = { .resolved = visits.first->location->resolved,
						  .tallies = per_event(builder, struct tally) };

	for (const struct member_hit *visit = visits.first; visit < visits.end; visit++) {
		instruction.reads |= visit->access->reads;
		instruction.writes |= visit->access->writes;
		tally_add(&instruction.tallies[visit->column], visit->hit->tally);
	}
	for (uint32_t i = 0; i < builder->section->events.count; i++)
		instruction.heat += section_percent(builder->section, i, instruction.tallies[i]);
	return instruction;
}

static int compare_instructions(const void *left, const void *right)
{
	const struct member_instruction *a = left, *b = right;

	return COMPARE(b->heat, a->heat) ?: resolved_compare(a->resolved, b->resolved);
}

static struct member_use use_of(struct type_view_builder *builder, struct member_hits visits)
{
	const struct code_location *location = visits.first->location;
	struct member_use use = {
		.function = resolved_function_name(location->resolved),
		.inlined = location->frames[0].inlined ? location->frames[0].inlined->name : NULL,
		.line = location->line,
		.file = location->line.file
				? arena_strdup(builder->arena,
					       labels_path(&builder->labels, location->line.file->path))
				: NULL,
		.costs = per_event(builder, struct data_cost),
		.instructions = arena_array(builder->arena, struct member_instruction,
					    count_kinds(visits, compare_addresses)),
	};

	add_costs(use.costs, visits);
	while (visits.first < visits.end) {
		use.instructions[use.instruction_count] =
			instruction_of(builder, take_alike(&visits, compare_addresses));
		use.heat += use.instructions[use.instruction_count++].heat;
	}
	qsort(use.instructions, use.instruction_count, sizeof *use.instructions, compare_instructions);
	return use;
}

static int compare_uses(const void *left, const void *right)
{
	const struct member_use *a = left, *b = right;

	return COMPARE(b->heat, a->heat) ?: compare_instructions(a->instructions, b->instructions);
}

static void fill_member(struct type_view_builder *builder, struct member_hits visits)
{
	struct hot_type *type = &builder->section->types[visits.first->type];
	struct member_costs *member = &type->members[visits.first->row];

	for (uint32_t row = visits.first->row; row; row = type->outline.rows[row].parent)
		add_costs(type->members[row].costs, visits);
	add_costs(type->members[0].costs, visits);
	for (const struct member_hit *visit = visits.first; visit < visits.end; visit++)
		memory_levels_add(&member->levels, &builder->attribution->profile, visit->hit, true,
				  builder->arena);
	if (member->levels.count == 1 && text_equal(member->levels.items->name, LEVEL_UNKNOWN))
		member->levels.count = 0;
	member->uses = arena_array(builder->arena, struct member_use, count_kinds(visits, compare_lines));
	while (visits.first < visits.end)
		member->uses[member->use_count++] = use_of(builder, take_alike(&visits, compare_lines));
	qsort(member->uses, member->use_count, sizeof *member->uses, compare_uses);
}

static const struct image *hottest_image(const struct hot_type *type)
{
	const struct member_use *hottest = NULL;

	array_for_each (member, type->members, type->outline.count)
		if (member->use_count && (!hottest || compare_uses(member->uses, hottest) < 0))
			hottest = member->uses;
	return hottest ? hottest->instructions->resolved.image : NULL;
}

static void fill_section(struct type_view_builder *builder)
{
	builder->sums = TABLE_OF(struct type_sum, type);
	locations_init(&builder->locations);
	labels_init(&builder->labels);
	sum_types(builder);
	choose_types(builder);
	gather_visits(builder);
	if (builder->visits.count)
		for (struct member_hits rest = { builder->visits.items, vec_last(&builder->visits) + 1 };
		     rest.first < rest.end;)
			fill_member(builder, take_alike(&rest, compare_members));
	for (size_t i = 0; i < builder->section->type_count; i++)
		builder->section->types[i].image = hottest_image(&builder->section->types[i]);
	labels_deinit(&builder->labels);
	locations_deinit(&builder->locations);
	vec_deinit(&builder->visits);
	table_deinit(&builder->sums);
}

static struct range hits_of(const struct type_view_builder *builder, struct event_set set)
{
	size_t count = builder->attribution->profile.hit_count;
	struct range hits = { builder->by_event ? count : 0, builder->by_event ? 0 : count };

	for (uint32_t i = 0; builder->by_event && i < set.count; i++) {
		uint32_t event = set.events[i]->index;

		hits.start =
			MIN(hits.start, count_below(builder->by_event, count, sizeof(struct ordered), event));
		hits.end =
			MAX(hits.end, count_up_to(builder->by_event, count, sizeof(struct ordered), event));
	}
	return hits;
}

static struct ordered *order_by_event(const struct profile *profile)
{
	struct ordered *order = xcalloc(profile->hit_count + 1, sizeof *order);

	for (size_t i = 0; i < profile->hit_count; i++)
		order[i] = (struct ordered){ profile->hits[i].key.context.event, i };
	sort_ordered(order, profile->hit_count);
	return order;
}

/* False if none of the events has samples. */
static bool begin_section(struct type_view_builder *builder, struct event_set set)
{
	const struct profile *profile = &builder->attribution->profile;
	const struct event **events = arena_array(builder->arena, const struct event *, set.count);
	struct tally *totals = arena_array(builder->arena, struct tally, set.count);
	uint32_t count = 0;
	bool has_samples = false;

	builder->hits = hits_of(builder, set);
	for (uint32_t i = 0; i < set.count; i++) {
		struct tally total = profile->events[set.events[i]->index].total;

		has_samples |= total.samples != 0;
		if (!total.samples && builder->options->skips_empty_events)
			continue;
		builder->columns[set.events[i]->index] = count;
		totals[count] = total;
		events[count++] = set.events[i];
	}
	if (has_samples)
		*builder->section =
			(struct type_section){ .events = { events, count },
					       .title = events_title(events, count, builder->arena),
					       .totals = totals };
	return has_samples;
}

void type_view_build(struct type_view *view, struct code_store *code, const struct attribution *attribution,
		     const struct type_view_options *options)
{
	const struct header *header = attribution->profile.recording.header;
	struct type_view_builder builder = { code, attribution, options, &view->arena, .section = NULL };
	struct event_set *sets;

	*view = (struct type_view){ .cache_line = feature_cache_line(header),
				    .skid_note = attribution_skid_note(attribution) };
	size_t count = event_sets_of(header, options->grouping, &sets, &view->arena);
	view->sections = arena_array(&view->arena, struct type_section, count);
	builder.columns = arena_array(&view->arena, uint32_t, header->events.count);
	for (size_t i = 0; i < header->events.count; i++)
		builder.columns[i] = NO_INDEX;
	builder.by_event = count > 1 ? order_by_event(&attribution->profile) : NULL;
	for (size_t i = 0; i < count; i++) {
		builder.section = &view->sections[view->section_count];
		if (begin_section(&builder, sets[i])) {
			fill_section(&builder);
			view->section_count++;
		}
		for (uint32_t column = 0; column < sets[i].count; column++)
			builder.columns[sets[i].events[column]->index] = NO_INDEX;
	}
	free(builder.by_event);
}

void type_view_deinit(struct type_view *view)
{
	arena_deinit(&view->arena);
}
