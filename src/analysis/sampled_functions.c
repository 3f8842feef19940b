#include "analysis/sampled_functions.h"

struct sorter {
	struct subjects *subjects;
	struct study *study;
	const struct binary *last_binary;
	const struct symbol *last_symbol; /* neighbours in the profile are mostly in one symbol */
	struct subject *subject; /* that of the last symbol, or NULL if it is filtered out */
};

struct subject_key subject_key_of(struct image *image, const struct symbol *symbol)
{
	const struct symbol *parts[FUNCTION_MAX_PARTS] = { NULL };

	if (symbol)
		binary_function_parts(image->binary, symbol, parts, FUNCTION_MAX_PARTS);
	return (struct subject_key){ image, parts[0] };
}

static void add(struct sorter *sorter, enum evidence_kind kind, struct place place, const void *item)
{
	struct spot spot = program_resolve(&sorter->study->program, place);

	if (spot.symbol != sorter->last_symbol || spot.image->binary != sorter->last_binary) {
		struct subject_key key = subject_key_of(spot.image, spot.symbol);
		bool is_wanted = study_admits(sorter->study, spot) ||
				 study_admits(sorter->study, (struct spot){ key.image, key.symbol, 0 });

		sorter->subject = is_wanted ? table_insert(&sorter->subjects->table, &key, NULL) : NULL;
		sorter->last_symbol = spot.symbol;
		sorter->last_binary = spot.image->binary;
	}
	if (sorter->subject)
		vec_push(&sorter->subject->evidence[kind], (struct evidence){ spot.address, item });
}

static bool is_wanted(const struct study *study, struct place place)
{
	return filter_admits_module(&study->filter, program_module(&study->program, place.module));
}

/* Each item starts with its place. */
static void add_all(struct sorter *sorter, enum evidence_kind kind, const void *items, size_t count,
		    size_t item_size)
{
	struct program *program = &sorter->study->program;
	bool *modules = program_module_set(program);

	for (size_t i = 0; i < count; i++) {
		const struct place *place = (const void *)((const uint8_t *)items + i * item_size);

		modules[place->module] = modules[place->module] || is_wanted(sorter->study, *place);
	}
	program_prepare(program, modules, 0);
	for (size_t i = 0; i < count; i++) {
		const struct place *place = (const void *)((const uint8_t *)items + i * item_size);

		if (modules[place->module])
			add(sorter, kind, *place, place);
	}
	free(modules);
}

void subjects_init(struct subjects *subjects, struct study *study, const struct profile *profile)
{
	struct sorter sorter = { .subjects = subjects, .study = study };

	subjects->table = TABLE_OF(struct subject, key);
	add_all(&sorter, EVIDENCE_HIT, profile->hits, profile->hit_count, sizeof *profile->hits);
	add_all(&sorter, EVIDENCE_CALL, profile->calls, profile->call_count, sizeof *profile->calls);
	add_all(&sorter, EVIDENCE_RUN, profile->runs, profile->run_count, sizeof *profile->runs);
	add_all(&sorter, EVIDENCE_EXIT, profile->edges, profile->edge_count, sizeof *profile->edges);
	for (size_t i = 0; i < profile->edge_count; i++)
		if (is_wanted(study, profile->edges[i].key.to))
			add(&sorter, EVIDENCE_ENTRY, profile->edges[i].key.to, &profile->edges[i]);
}

void subjects_deinit(struct subjects *subjects)
{
	table_for_each (struct subject, subject, &subjects->table)
		for (unsigned kind = 0; kind < EVIDENCE_KINDS; kind++)
			vec_deinit(&subject->evidence[kind]);
	table_deinit(&subjects->table);
}

uint32_t evidence_event(enum evidence_kind kind, const struct evidence *evidence)
{
	switch (kind) {
	case EVIDENCE_HIT:
		return ((const struct hit *)evidence->item)->key.origin.event;
	case EVIDENCE_CALL:
		return ((const struct call_cost *)evidence->item)->key.event;
	case EVIDENCE_RUN:
		return ((const struct run *)evidence->item)->key.event;
	default:
		return ((const struct edge *)evidence->item)->key.origin.event;
	}
}

static void order_by_event(struct subject *subject, enum evidence_kind kind)
{
	__typeof__(*subject->evidence) *list = &subject->evidence[kind];

	if (list->count < 2)
		return;
	struct ordered *order = xreallocarray(NULL, list->count, sizeof *order);
	for (size_t i = 0; i < list->count; i++)
		order[i] = (struct ordered){ evidence_event(kind, &list->items[i]), i };
	sort_ordered(order, list->count);
	struct evidence *sorted = items_in_order(list->items, sizeof *sorted, order, list->count);
	free(list->items);
	free(order);
	list->items = sorted;
	list->capacity = list->count;
}

void subjects_order_by_event(struct subjects *subjects)
{
	table_for_each (struct subject, subject, &subjects->table)
		for (enum evidence_kind kind = 0; kind < EVIDENCE_KINDS; kind++)
			order_by_event(subject, kind);
}

static size_t count_before_event(const struct subject *subject, enum evidence_kind kind, uint64_t event)
{
	size_t low = 0, high = subject->evidence[kind].count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (evidence_event(kind, &subject->evidence[kind].items[middle]) < event)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct subject subject_of_events(const struct subject *subject, struct range events)
{
	struct subject part = { .key = subject->key };

	for (enum evidence_kind kind = 0; kind < EVIDENCE_KINDS; kind++) {
		size_t first = count_before_event(subject, kind, events.start);

		part.evidence[kind].count = count_before_event(subject, kind, events.end) - first;
		if (part.evidence[kind].count)
			part.evidence[kind].items = subject->evidence[kind].items + first;
	}
	return part;
}

struct subject *subjects_find(const struct subjects *subjects, struct image *image,
			      const struct symbol *symbol)
{
	struct subject_key key = subject_key_of(image, symbol);

	return table_find(&subjects->table, &key);
}

bool subject_warn_if_stale(const struct subject *subject, const struct function *function,
			   struct warnings *warnings)
{
	const struct image *image = subject->key.image;

	if (binary_trust(image->binary) == TRUST_VERIFIED || !binary_path(image->binary))
		return false;
	vec_for_each (hit, &subject->evidence[EVIDENCE_HIT]) {
		uint32_t index = function_insn_at(function, hit->address);

		if (index == NO_INDEX || function->insns[index].address == hit->address)
			continue;
		warnings_add(warnings,
			     "%s is probably not the code that was recorded: samples fall inside its "
			     "instructions, and there is no build id to check. Do not trust its listing; "
			     "record again, without -B.",
			     binary_path(image->binary));
		return true;
	}
	return false;
}
