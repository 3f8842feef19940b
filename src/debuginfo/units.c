/* From an address to the unit that covers it, and from a unit to its line table. */
#include "debuginfo/dwarf/lists.h"
#include "debuginfo/internal.h"

bool debuginfo_has_dwarf(struct debuginfo *debuginfo)
{
	return debuginfo->own.sections.all[SECTION_INFO].bytes.size;
}

/* Linkers move the ranges of code that they drop to 0 or 1, from where they may reach into real code. */
static bool add_code_range(const struct debuginfo *debuginfo, struct range range, struct range_map *map,
			   uint64_t value)
{
	const struct binary_section *section = binary_section_at(debuginfo->binary, range.start);
	bool is_code = section && section->is_code && range.start < range.end;

	if (is_code)
		range_map_add(map, range, value);
	return is_code;
}

bool add_code_ranges(const struct debuginfo *debuginfo, const struct die *die, struct range_map *map,
		     uint64_t value)
{
	struct attributes attributes;
	bool has_code = false;

	attributes_read(&attributes, die);
	for (struct list_walk walk = list_of_ranges(&attributes); list_next(&walk);)
		has_code |= add_code_range(debuginfo, walk.range, map, value);
	return has_code;
}

/* Saves opening the units that .debug_aranges lists, which then have `dwarf` set. */
static void add_listed_ranges(struct debuginfo *debuginfo, struct dwarf_unit *units)
{
	for (struct reader section = dwarf_file_reader(&debuginfo->own, SECTION_ARANGES, 0);
	     reader_left(&section);) {
		const uint8_t *start = section.at;
		unsigned offset_size;
		struct reader in = dwarf_next_table(&section, &offset_size);
		unsigned version = reader_u16(&in);
		struct dwarf_unit *unit =
			dwarf_file_unit_holding(&debuginfo->own, reader_uint(&in, offset_size));
		unsigned size = reader_u8(&in);

		if (version != 2 || !unit || size != unit->format.address_size || reader_u8(&in))
			continue;
		in.start = start;
		reader_seek(&in, align_up(reader_offset(&in), 2 * (uint64_t)size));
		while (reader_left(&in)) {
			uint64_t first = reader_uint(&in, size), end = first + reader_uint(&in, size);

			if (add_code_range(debuginfo, (struct range){ first, end }, &debuginfo->unit_ranges,
					   unit - units))
				debuginfo->units[unit - units].dwarf = unit;
		}
	}
}

/* clang writes no .debug_aranges, and others leave units out of it. */
void index_units(struct debuginfo *debuginfo)
{
	if (!once_begin(&debuginfo->indexed))
		return;
	struct dwarf_unit *units = dwarf_file_units(&debuginfo->own, &debuginfo->unit_count);
	struct die root;

	debuginfo->units = xcalloc(debuginfo->unit_count, sizeof *debuginfo->units);
	if (debuginfo->unit_count)
		add_listed_ranges(debuginfo, units);
	for (size_t i = 0; i < debuginfo->unit_count; i++) {
		if (!debuginfo->units[i].dwarf && !unit_is_of_type(&units[i]) && unit_root(&units[i], &root))
			add_code_ranges(debuginfo, &root, &debuginfo->unit_ranges, i);
		debuginfo->units[i].dwarf = &units[i];
	}
	range_map_finish(&debuginfo->unit_ranges);
	once_end(&debuginfo->indexed);
}

void units_deinit(struct debuginfo *debuginfo)
{
	for (size_t i = 0; i < debuginfo->unit_count; i++) {
		function_index_deinit(&debuginfo->units[i].outer);
		function_index_deinit(&debuginfo->units[i].nested);
	}
	free(debuginfo->units);
	range_map_deinit(&debuginfo->unit_ranges);
}

struct unit *unit_at(struct debuginfo *debuginfo, uint64_t address, uint64_t *limit)
{
	index_units(debuginfo);
	const struct mapped_range *range = range_map_find(&debuginfo->unit_ranges, address, limit);
	return range ? &debuginfo->units[range->value] : NULL;
}

/* The table that a unit's file numbers refer to, or NULL. A split unit's is its skeleton's. */
static struct line_table *lines_of(struct debuginfo *debuginfo, struct dwarf_unit *unit)
{
	struct attributes attributes;

	if (unit->file->sections.is_split)
		unit = unit->skeleton;
	if (!unit || !unit_root_attributes(unit, &attributes))
		return NULL;
	const char *folder = attribute_text(&attributes, AT_FOLDER);
	return line_table_at(debuginfo,
			     (struct line_table_key){ &unit->file->sections, folder ? folder : "",
						      attribute_number(&attributes, AT_LINES, UINT64_MAX) });
}

struct line_table *unit_lines(struct debuginfo *debuginfo, struct unit *unit)
{
	if (!unit->lines)
		unit->lines = lines_of(debuginfo, unit->dwarf);
	return unit->lines;
}

size_t debuginfo_unit_count(struct debuginfo *debuginfo)
{
	size_t own, shared;

	dwarf_file_units(&debuginfo->own, &own);
	dwarf_file_units(&debuginfo->shared, &shared);
	return own + shared;
}

struct dwarf_unit *debuginfo_unit(struct debuginfo *debuginfo, size_t index)
{
	size_t own, shared;
	struct dwarf_unit *units = dwarf_file_units(&debuginfo->own, &own);

	return index < own ? follow_skeleton(debuginfo, &units[index])
			   : &dwarf_file_units(&debuginfo->shared, &shared)[index - own];
}

struct source_location declared_location(struct debuginfo *debuginfo, const struct attributes *attributes)
{
	const struct attribute_value *file = attribute(attributes, AT_DECL_FILE);

	if (!file)
		return (struct source_location){ 0 };
	struct line_table *lines = lines_of(debuginfo, file->unit);
	return (struct source_location){ lines ? line_table_file(lines, file->number) : NULL,
					 attribute_number(attributes, AT_DECL_LINE, 0) };
}

struct source_location debuginfo_declaration(struct debuginfo *debuginfo, const struct die *die)
{
	struct attributes attributes;

	attributes_read_inherited(&attributes, die);
	return declared_location(debuginfo, &attributes);
}
