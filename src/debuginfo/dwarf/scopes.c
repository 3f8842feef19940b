#include "debuginfo/dwarf/scopes.h"

#include "base/sort.h"

/* A child that has children of its own. */
struct inner_scope {
	uint64_t start; /* where its attributes lie in the unit */
	uint32_t end, abbreviation;
};

struct known_scope {
	const uint8_t *at;
	VEC(struct inner_scope) inner;
};

void scope_finder_deinit(struct scope_finder *finder)
{
	table_for_each (struct known_scope, known, &finder->known)
		vec_deinit(&known->inner);
	table_deinit(&finder->known);
}

static void list_inner(struct known_scope *known, struct die scope)
{
	const struct dwarf_unit *unit = scope.unit;
	bool is_open = false;

	die_for_each_child (child, &scope) {
		uint32_t start = child.at - unit->bytes.data;

		if (is_open)
			vec_last(&known->inner)->end = start;
		if ((is_open = child.abbreviation->has_children))
			vec_push(
				&known->inner,
				(struct inner_scope){ start, UINT32_MAX,
						      child.abbreviation - unit->abbreviations->list.items });
	}
}

bool scope_step_towards(struct scope_finder *finder, struct die *scope, const struct die *die)
{
	struct dwarf_unit *unit = scope->unit;
	uint64_t at = die->at - unit->bytes.data;
	bool is_new;

	if (!finder->known.key_size)
		finder->known = TABLE_OF(struct known_scope, at);
	struct known_scope *known = table_insert(&finder->known, &scope->at, &is_new);
	if (is_new)
		list_inner(known, *scope);
	const struct inner_scope *inner = vec_last_up_to(&known->inner, at - 1);

	if (!inner || at >= inner->end)
		return false;
	*scope = (struct die){ unit->bytes.data + inner->start, unit,
			       &unit->abbreviations->list.items[inner->abbreviation], NULL };
	return true;
}

const char *scope_name(const struct die *scope)
{
	const char *name = die_name(scope);

	return !name && die_tag(scope) == DW_TAG_namespace ? "(anonymous namespace)" : name;
}
