#include "view/types/choice.h"

#include "code/locations.h"
#include "view/nearest.h"

int data_type_compare(const struct data_type *a, const struct data_type *b)
{
	return strcmp(a->name, b->name) ?: COMPARE(a->identity, b->identity);
}

struct error *choice_require_type(const struct attribution *attribution, const char *typed)
{
	struct nearest nearest = { .typed = typed };
	struct table seen = TABLE_OF_KEYS(void *);
	bool is_found = false;

	for (size_t i = 0; i < attribution->profile.hit_count && !is_found; i++) {
		const struct data_access *access = &attribution->details[i].access;

		if (access->class != CLASS_TYPED || !table_add(&seen, &access->type))
			continue;
		is_found = type_answers_to(access->type, typed);
		nearest_offer(&nearest, access->type->name);
	}
	table_deinit(&seen);

	return is_found ? NULL : nearest_error(&nearest, "type");
}

static bool location_answers_to(const struct code_location *location, const char *typed)
{
	array_for_each (frame, location->frames, location->frame_count)
		if (frame->inlined && frame_answers_to(frame->inlined, typed))
			return true;
	return location->resolved.symbol &&
	       symbol_answers_to(location->resolved.image, location->resolved.symbol, typed);
}

static struct error *mark_function(const struct code_locations *locations, const char *typed, bool *is_chosen)
{
	struct nearest nearest = { .typed = typed };
	bool is_found = false;

	table_for_each (const struct code_location, location, &locations->table)
		if (location_answers_to(location, typed))
			is_found = is_chosen[table_index(&locations->table, location)] = true;
	if (is_found)
		return NULL;
	table_for_each (const struct code_location, location, &locations->table)
		if (location->resolved.symbol)
			nearest_offer(&nearest, binary_symbol_name(location->resolved.image->binary,
								   location->resolved.symbol));
	return nearest_error(&nearest, "function");
}

struct error *choice_keep_functions(struct attribution *attribution, struct code_store *code,
				    const char *const *names, size_t count)
{
	struct profile *profile = &attribution->profile;
	struct error *error = NULL;
	struct code_locations locations;
	size_t kept = 0;

	if (!count)
		return NULL;
	locations_init(&locations);
	for (size_t i = 0; i < profile->hit_count; i++)
		locations_add(&locations, profile->hits[i].key.ip);
	locations_resolve(&locations, code, DEBUG_FRAMES);

	bool *is_chosen = arena_array(&locations.arena, bool, locations.table.count);
	for (size_t i = 0; i < count && !error; i++)
		error = mark_function(&locations, names[i], is_chosen);
	for (size_t i = 0; i < profile->hit_count; i++) {
		if (!is_chosen[table_index(&locations.table,
					   locations_find(&locations, profile->hits[i].key.ip))])
			continue;
		attribution->details[kept] = attribution->details[i];
		profile->hits[kept++] = profile->hits[i];
	}
	profile->hit_count = kept;
	locations_deinit(&locations);
	return error;
}
