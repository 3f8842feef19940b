#include "view/types/choice.h"

#include "code/locations.h"
#include "view/nearest.h"

int data_type_compare(const struct data_type *a, const struct data_type *b)
{
	int order = strcmp(a->name, b->name);

	return order ? order : COMPARE(a->identity, b->identity);
}

struct error *choice_require_type(const struct charges *charges, const char *typed)
{
	struct nearest nearest = { .typed = typed };
	struct table seen = TABLE_OF_KEYS(void *);
	bool is_found = false, is_new;

	for (size_t i = 0; i < charges->profile.hit_count && !is_found; i++) {
		const struct data_access *access = &charges->touches[i].access;

		if (access->class != CLASS_TYPED)
			continue;
		table_insert(&seen, &access->type, &is_new);
		if (!is_new)
			continue;
		is_found = type_answers_to(access->type, typed);
		nearest_offer(&nearest, access->type->name);
	}
	table_deinit(&seen);

	return is_found ? NULL : nearest_error(&nearest, "type");
}

static bool site_answers_to(const struct site *site, const char *typed)
{
	for (const struct site *frame = site->frames; frame < site->frames + site->frame_count; frame++)
		if (frame->inlined && frame_answers_to(frame->inlined, typed))
			return true;
	return site->spot.symbol && symbol_answers_to(site->spot.image, site->spot.symbol, typed);
}

static struct error *mark_function(const struct sites *sites, const char *typed, bool *is_chosen)
{
	struct nearest nearest = { .typed = typed };
	bool is_found = false;

	table_for_each (const struct site, site, &sites->table)
		if (site_answers_to(site, typed))
			is_found = is_chosen[table_index(&sites->table, site)] = true;
	if (is_found)
		return NULL;
	table_for_each (const struct site, site, &sites->table) {
		const char *name = site->spot.symbol
					   ? binary_symbol_name(site->spot.image->binary, site->spot.symbol)
					   : NULL;

		if (name)
			nearest_offer(&nearest, name);
	}
	return nearest_error(&nearest, "function");
}

struct error *choice_keep_functions(struct charges *charges, struct study *study, const char *const *names,
				    size_t count)
{
	struct profile *profile = &charges->profile;
	struct error *error = NULL;
	struct sites sites;
	size_t kept = 0;

	if (!count)
		return NULL;
	sites_init(&sites);
	for (size_t i = 0; i < profile->hit_count; i++)
		sites_add(&sites, profile->hits[i].key.place);
	sites_resolve(&sites, &study->program, DEBUG_FRAMES);

	bool *is_chosen = arena_array(&sites.arena, bool, sites.table.count);
	for (size_t i = 0; i < count && !error; i++)
		error = mark_function(&sites, names[i], is_chosen);
	for (size_t i = 0; i < profile->hit_count; i++) {
		if (!is_chosen[table_index(&sites.table, sites_find(&sites, profile->hits[i].key.place))])
			continue;
		charges->touches[kept] = charges->touches[i];
		profile->hits[kept++] = profile->hits[i];
	}
	profile->hit_count = kept;
	sites_deinit(&sites);
	return error;
}
