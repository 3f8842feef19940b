/*
 * Finds the subprogram at an address. Nearly all lie at a unit's top level or in namespaces, which are quick
 * to walk. Only an address that none of those covers costs a walk through the whole unit, for the methods of
 * local classes, lambdas, nested functions and outlined parallel regions.
 */
#include "debuginfo/dwarf/outline.h"
#include "debuginfo/internal.h"

static void index_functions(struct debuginfo *debuginfo, struct dwarf_unit *unit, enum outline_kind kind,
			    struct function_index *index)
{
	vec_for_each (entry, &unit_outline(unit, kind)->dies) {
		struct die die = outlined_die(unit, entry);

		if (die_is_code(&die) &&
		    add_code_ranges(debuginfo, &die, &index->ranges, index->functions.count))
			vec_add(&index->functions)->die = die;
	}
	range_map_finish(&index->ranges);
}

static struct indexed_function *look_up(struct debuginfo *debuginfo, struct unit *unit,
					struct function_index *index, uint64_t address, uint64_t *limit)
{
	if (once_begin(&index->built)) {
		index_functions(debuginfo, follow_skeleton(debuginfo, unit->dwarf),
				index == &unit->nested ? OUTLINE_ALL_CODE : OUTLINE_DECLARATIONS, index);
		once_end(&index->built);
	}
	const struct mapped_range *range = range_map_find(&index->ranges, address, limit);
	return range ? &index->functions.items[range->value] : NULL;
}

struct indexed_function *function_at(struct debuginfo *debuginfo, struct unit *unit, uint64_t address,
				     uint64_t *limit)
{
	struct indexed_function *function = look_up(debuginfo, unit, &unit->outer, address, limit);

	return function ? function : look_up(debuginfo, unit, &unit->nested, address, limit);
}

bool debuginfo_function_die(struct debuginfo *debuginfo, uint64_t address, struct die *function)
{
	struct unit *unit = unit_at(debuginfo, address, NULL);
	const struct indexed_function *found = unit ? function_at(debuginfo, unit, address, NULL) : NULL;

	if (found)
		*function = found->die;
	return found;
}

struct dwarf_unit *debuginfo_unit_covering(struct debuginfo *debuginfo, uint64_t address)
{
	struct unit *unit = unit_at(debuginfo, address, NULL);

	return unit ? follow_skeleton(debuginfo, unit->dwarf) : NULL;
}

void function_index_deinit(struct function_index *index)
{
	range_map_deinit(&index->ranges);
	vec_deinit(&index->functions);
}

const char *debuginfo_producer_at(struct debuginfo *debuginfo, uint64_t address)
{
	struct attributes attributes;
	struct die function;

	return debuginfo_function_die(debuginfo, address, &function) &&
			       unit_root_attributes(function.unit, &attributes)
		       ? attribute_text(&attributes, AT_PRODUCER)
		       : NULL;
}
