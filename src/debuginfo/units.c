#include <dwarf.h>

#include "binary/debug_files.h"
#include "debuginfo/internal.h"

struct binary *debuginfo_binary(const struct debuginfo *debuginfo)
{
	return debuginfo->binary;
}

Dwarf *worker_dwarf(struct debuginfo *debuginfo, unsigned number)
{
	struct worker *worker = &debuginfo->workers[number];

	if (worker->is_open)
		return worker->own.dwarf;
	worker->is_open = true;
	dwarf_sections_fill(&debuginfo->own, DEBUG_FRAMES);
	dwarf_sections_fill(&debuginfo->shared, DEBUG_FRAMES);
	worker->own = dwarf_handle_open(&debuginfo->own);
	worker->shared = dwarf_handle_open(&debuginfo->shared);
	if (worker->own.dwarf && worker->shared.dwarf)
		dwarf_setalt(worker->own.dwarf, worker->shared.dwarf);
	if (!worker->own.dwarf && debuginfo->own.file)
		warnings_add(debuginfo->warnings, "%s: its debug data cannot be read: %s",
			     debuginfo->own.file->path, dwarf_errmsg(-1));
	return worker->own.dwarf;
}

Dwarf *debuginfo_dwarf(struct debuginfo *debuginfo, unsigned worker)
{
	dwarf_sections_fill(&debuginfo->own, DEBUG_TYPES);
	return worker_dwarf(debuginfo, worker);
}

/* Linkers move the ranges of code that they drop to 0 or 1, from where they may reach into real code. */
bool add_code_ranges(const struct debuginfo *debuginfo, Dwarf_Die *die, struct range_map *map, uint64_t value)
{
	size_t before = map->ranges.count;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		const struct binary_section *section = binary_section_at(debuginfo->binary, start);

		if (section && section->is_code)
			range_map_add(map, (struct range){ start, end }, value);
	}
	return map->ranges.count > before;
}

/* .debug_aranges would be quicker, but clang leaves it out, and others leave units out of it. */
void index_units(struct debuginfo *debuginfo, unsigned worker)
{
	if (!once_begin(&debuginfo->indexed))
		return;
	Dwarf *dwarf = worker_dwarf(debuginfo, worker);
	Dwarf_CU *next = NULL;
	Dwarf_Die die;
	int status = 0;

	while (dwarf && (status = dwarf_get_units(dwarf, next, &next, NULL, NULL, &die, NULL)) == 0) {
		if (!die.addr ||
		    !add_code_ranges(debuginfo, &die, &debuginfo->unit_ranges, debuginfo->units.count))
			continue;
		struct unit *unit = arena_new(&debuginfo->workers[worker].memory, struct unit);
		unit->offset = dwarf_dieoffset(&die);
		unit->lines_offset = die_number(&die, DW_AT_stmt_list, UINT64_MAX);
		unit->folder = die_text(&die, DW_AT_comp_dir);
		vec_push(&debuginfo->units, unit);
	}
	if (status < 0)
		warnings_add(debuginfo->warnings,
			     "%s: its debug data is damaged (%s), so some code has no lines",
			     debuginfo->own.file->path, dwarf_errmsg(-1));
	range_map_finish(&debuginfo->unit_ranges);
	once_end(&debuginfo->indexed);
}

void units_deinit(struct debuginfo *debuginfo)
{
	vec_for_each (unit, &debuginfo->units) {
		function_index_deinit(&(*unit)->outer);
		function_index_deinit(&(*unit)->nested);
	}
	vec_deinit(&debuginfo->units);
	range_map_deinit(&debuginfo->unit_ranges);
}

struct unit *unit_at(struct debuginfo *debuginfo, unsigned worker, uint64_t address, uint64_t *limit)
{
	index_units(debuginfo, worker);
	const struct mapped_range *range = range_map_find(&debuginfo->unit_ranges, address, limit);
	return range ? debuginfo->units.items[range->value] : NULL;
}

struct line_table *unit_lines(struct debuginfo *debuginfo, struct unit *unit)
{
	if (!unit->lines)
		unit->lines = line_table_at(debuginfo, (struct line_table_key){ &debuginfo->own, unit->folder,
										unit->lines_offset });
	return unit->lines;
}

bool unit_die(struct debuginfo *debuginfo, unsigned worker, const struct unit *unit, Dwarf_Die *die)
{
	if (!dwarf_offdie(worker_dwarf(debuginfo, worker), unit->offset, die))
		return false;
	follow_skeleton(debuginfo, die);
	return true;
}

bool debuginfo_unit_die(struct debuginfo *debuginfo, unsigned worker, uint64_t address, Dwarf_Die *unit)
{
	const struct unit *found = unit_at(debuginfo, worker, address, NULL);

	return found && debuginfo_dwarf(debuginfo, worker) && unit_die(debuginfo, worker, found, unit);
}

bool debuginfo_next_unit(struct debuginfo *debuginfo, unsigned worker, struct unit_cursor *cursor,
			 Dwarf_Die *unit)
{
	Dwarf *own = debuginfo_dwarf(debuginfo, worker), *shared = debuginfo->workers[worker].shared.dwarf;

	while (own) {
		Dwarf *dwarf = cursor->in_shared_file ? shared : own;

		if (dwarf_get_units(dwarf, cursor->unit, &cursor->unit, NULL, NULL, unit, NULL) == 0) {
			if (!unit->addr)
				continue;
			follow_skeleton(debuginfo, unit);
			return true;
		}
		if (cursor->in_shared_file || !shared)
			break;
		*cursor = (struct unit_cursor){ .in_shared_file = true };
	}
	return false;
}

/* The table that a unit's file numbers refer to. A split unit's is its skeleton's. */
static struct line_table *lines_of(struct debuginfo *debuginfo, unsigned worker, Dwarf_CU *unit)
{
	Dwarf_Die die;
	uint8_t type;

	if (dwarf_cu_info(unit, NULL, &type, &die, NULL, NULL, NULL, NULL) || type == DW_UT_split_type)
		return NULL;
	if (type == DW_UT_split_compile &&
	    (dwarf_cu_info(unit, NULL, NULL, NULL, &die, NULL, NULL, NULL) || !die.addr))
		return NULL;
	bool is_shared = dwarf_cu_getdwarf(die.cu) == debuginfo->workers[worker].shared.dwarf;
	return line_table_at(debuginfo,
			     (struct line_table_key){ is_shared ? &debuginfo->shared : &debuginfo->own,
						      die_text(&die, DW_AT_comp_dir),
						      die_number(&die, DW_AT_stmt_list, UINT64_MAX) });
}

struct source_place debuginfo_declaration(struct debuginfo *debuginfo, unsigned worker, Dwarf_Die *die)
{
	struct source_place place = { 0 };
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &number))
		return place;
	struct line_table *lines = lines_of(debuginfo, worker, attribute.cu);
	place.file = lines ? line_table_file(lines, number) : NULL;
	if (!dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_line, &attribute), &number))
		place.line = number;
	return place;
}

Dwarf_Frame *debuginfo_unwind_rules(struct debuginfo *debuginfo, unsigned worker, uint64_t address)
{
	const struct elf_file *code = binary_code_file(debuginfo->binary);
	struct worker *own = &debuginfo->workers[worker];
	Dwarf_Frame *rules;

	if (!own->code && code && code->header.e_type != ET_REL) {
		own->code = elf_memory((char *)code->bytes.data, code->bytes.size);
		own->unwinding = dwarf_getcfi_elf(own->code);
	}
	if (dwarf_cfi_addrframe(own->unwinding, address, &rules) == 0)
		return rules;
	return dwarf_cfi_addrframe(dwarf_getcfi(debuginfo_dwarf(debuginfo, worker)), address, &rules) ? NULL
												      : rules;
}
