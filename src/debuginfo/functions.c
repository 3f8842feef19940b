/*
 * Finds the subprogram at an address. Nearly all lie at a unit's top level or in namespaces, which are quick
 * to walk. Only an address that none of those covers costs a walk through the whole unit, for the methods of
 * local classes, lambdas, nested functions and outlined parallel regions.
 */
#include "debuginfo/internal.h"
#include "debuginfo/skim.h"

struct indexing {
	const struct debuginfo *debuginfo;
	struct function_index *index;
};

static void add_function(void *context, Dwarf_Die *die)
{
	const struct indexing *indexing = context;
	struct function_index *index = indexing->index;

	if (add_code_ranges(indexing->debuginfo, die, &index->ranges, index->functions.count))
		vec_add(&index->functions)->offset = dwarf_dieoffset(die);
}

static struct indexed_function *look_up(struct debuginfo *debuginfo, unsigned worker, struct unit *unit,
					struct function_index *index, uint64_t address, uint64_t *limit)
{
	if (once_begin(&index->built)) {
		Dwarf_Die die;

		if (unit_die(debuginfo, worker, unit, &die))
			skim_unit(&die, elf_file_is_big_endian(debuginfo->own.file),
				  (struct skim_request){
					  SKIM_CODE,
					  index == &unit->nested ? SKIM_EVERYWHERE : SKIM_TOP_LEVEL,
					  add_function, &(struct indexing){ debuginfo, index } });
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
