/*
 * Finds the subprogram at an address. Nearly all lie at a unit's top level or in namespaces, which are quick
 * to walk. Only an address that none of those covers costs a walk through the whole unit, for the methods of
 * local classes, lambdas, nested functions and outlined parallel regions.
 */
#include <dwarf.h>

#include "debuginfo/internal.h"

struct walk {
	const struct debuginfo *debuginfo;
	struct function_index *index;
	bool is_thorough;
};

static bool may_hold_functions(const struct walk *walk, int tag)
{
	switch (tag) {
	case DW_TAG_namespace:
	case DW_TAG_module:
		return true;
	case DW_TAG_subprogram:
	case DW_TAG_lexical_block:
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return walk->is_thorough;
	default:
		return false;
	}
}

static void walk_scope(const struct walk *walk, Dwarf_Die *scope, unsigned depth)
{
	struct function_index *index = walk->index;

	die_for_each_child(die, scope)
	{
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram &&
		    add_code_ranges(walk->debuginfo, &die, &index->ranges, index->functions.count))
			vec_add(&index->functions)->offset = dwarf_dieoffset(&die);
		if (may_hold_functions(walk, tag) && depth < DEEPEST_DIE)
			walk_scope(walk, &die, depth + 1);
	}
}

static struct indexed_function *look_up(struct debuginfo *debuginfo, unsigned worker, struct unit *unit,
					struct function_index *index, uint64_t address, uint64_t *limit)
{
	if (once_begin(&index->built)) {
		Dwarf_Die die;

		if (unit_die(debuginfo, worker, unit, &die))
			walk_scope(&(struct walk){ debuginfo, index, index == &unit->nested }, &die, 0);
		range_map_finish(&index->ranges);
		once_end(&index->built);
	}
	const struct mapped_range *range = range_map_find(&index->ranges, address, limit);
	return range ? &index->functions.items[range->value] : NULL;
}

struct indexed_function *function_at(struct debuginfo *debuginfo, unsigned worker, struct unit *unit,
				     uint64_t address, uint64_t *limit)
{
	struct indexed_function *function = look_up(debuginfo, worker, unit, &unit->outer, address, limit);

	return function ? function : look_up(debuginfo, worker, unit, &unit->nested, address, limit);
}

bool die_in_unit(struct debuginfo *debuginfo, unsigned worker, const struct unit *unit, Dwarf_Off offset,
		 Dwarf_Die *die)
{
	return unit_die(debuginfo, worker, unit, die) &&
	       dwarf_offdie(dwarf_cu_getdwarf(die->cu), offset, die);
}

bool debuginfo_function_die(struct debuginfo *debuginfo, unsigned worker, uint64_t address,
			    Dwarf_Die *function)
{
	struct unit *unit = unit_at(debuginfo, worker, address, NULL);
	const struct indexed_function *found =
		unit ? function_at(debuginfo, worker, unit, address, NULL) : NULL;

	return found && debuginfo_dwarf(debuginfo, worker) &&
	       die_in_unit(debuginfo, worker, unit, found->offset, function);
}

void function_index_deinit(struct function_index *index)
{
	range_map_deinit(&index->ranges);
	vec_deinit(&index->functions);
}
