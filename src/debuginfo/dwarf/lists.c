#include "debuginfo/dwarf/lists.h"

/* Location lists number their entries as range lists do, but for two that they have between the others. */
enum { ENTRY_DEFAULT = 0x80, ENTRY_VIEWS, LOCATION_VIEW_PAIR = 9 };

static const struct range everywhere = { 0, UINT64_MAX };

/* A list of DWARF 5. A split unit's offsets count from its own part of a package. */
static struct reader indexed_list(const struct attribute_value *value, struct dwarf_file *file,
				  enum section_id section, uint64_t base)
{
	unsigned size = value->unit->format.offset_size;
	struct reader in = dwarf_file_reader(file, section, base);

	if (value->class != VALUE_LIST_INDEX)
		return dwarf_file_reader(
			file, section,
			value->number + (file->sections.is_split ? base - (size == 8 ? 20 : 12) : 0));
	reader_array(&in, value->number, size);
	uint64_t offset = reader_uint(&in, size);
	return in.failed ? in : dwarf_file_reader(file, section, base + offset);
}

static struct list_walk start(const struct dwarf_unit *unit, bool of_locations)
{
	return (struct list_walk){ .unit = unit,
				   .base = unit->skeleton ? unit->skeleton->low_pc : unit->low_pc,
				   .kind = unit->format.version == 5 ? LIST_OF_ENTRIES : LIST_OF_PAIRS,
				   .of_locations = of_locations };
}

static bool names_list(const struct attribute_value *value)
{
	return value && (value->class == VALUE_OFFSET || value->class == VALUE_LIST_INDEX ||
			 (value->class == VALUE_CONSTANT && value->unit->format.version < 4));
}

struct list_walk list_of_ranges(const struct attributes *attributes)
{
	const struct attribute_value *list = attribute(attributes, AT_RANGES);
	struct range range;

	if (attribute(attributes, AT_HIGH_PC) && attribute_address(attributes, AT_LOW_PC, &range.start)) {
		if (!attribute_address(attributes, AT_HIGH_PC, &range.end))
			range.end = range.start + attribute_number(attributes, AT_HIGH_PC, 0);
		return (struct list_walk){ .range = range, .kind = LIST_OF_ONE };
	}
	if (!names_list(list))
		return (struct list_walk){ .kind = LIST_ENDED };

	/* A split unit's ranges stay with its skeleton in DWARF 4, and with older compilers in DWARF 5. */
	const struct dwarf_unit *unit = list->unit, *skeleton = unit->skeleton;
	const struct dwarf_unit *owner =
		skeleton && !unit->file->sections.all[SECTION_RNGLISTS].bytes.size ? skeleton : unit;
	struct list_walk walk = start(unit, false);

	walk.in = walk.kind == LIST_OF_ENTRIES
			  ? indexed_list(list, owner->file, SECTION_RNGLISTS, owner->ranges_base)
			  : dwarf_file_reader(skeleton ? skeleton->file : unit->file, SECTION_RANGES,
					      list->number + (skeleton ? skeleton->split_ranges_base : 0));
	return walk;
}

struct list_walk list_of_locations(const struct attribute_value *location)
{
	if (location && location->class == VALUE_BLOCK)
		return (struct list_walk){ everywhere,
					   { location->data, location->number },
					   .kind = LIST_OF_ONE };
	if (!names_list(location))
		return (struct list_walk){ .kind = LIST_ENDED };
	const struct dwarf_unit *unit = location->unit;
	struct list_walk walk = start(unit, true);

	if (walk.kind == LIST_OF_ENTRIES) {
		walk.in = indexed_list(location, unit->file, SECTION_LOCLISTS, unit->locations_base);
	} else {
		walk.in = dwarf_file_reader(unit->file, SECTION_LOC, unit->locations_base + location->number);
		walk.kind = unit->file->sections.is_split ? LIST_OF_GNU_ENTRIES : LIST_OF_PAIRS;
	}
	return walk;
}

static uint64_t read_address(struct list_walk *walk)
{
	return reader_uint(&walk->in, walk->unit->format.address_size);
}

/* An offset or a length, in DWARF 5's form or in GNU's. */
static uint64_t read_distance(struct list_walk *walk)
{
	return walk->kind == LIST_OF_ENTRIES ? reader_uleb(&walk->in) : reader_u32(&walk->in);
}

static uint64_t read_indexed_address(struct list_walk *walk)
{
	uint64_t address;

	if (!unit_address(walk->unit, reader_uleb(&walk->in), &address))
		reader_fail(&walk->in);
	return address;
}

/* These read one entry. False if it gives no range. */
static bool read_pair(struct list_walk *walk)
{
	uint64_t first = read_address(walk), second = read_address(walk);

	if (!first && !second) {
		walk->kind = LIST_ENDED;
		return false;
	}
	if (first == UINT64_MAX >> (64 - 8 * walk->unit->format.address_size)) {
		walk->base = second;
		return false;
	}
	walk->range = (struct range){ walk->base + first, walk->base + second };
	return true;
}

static bool read_entry(struct list_walk *walk)
{
	struct reader *in = &walk->in;
	struct range *range = &walk->range;
	unsigned entry = reader_u8(in);

	if (walk->of_locations && entry >= DW_LLE_default_location)
		entry = entry == DW_LLE_default_location ? ENTRY_DEFAULT
			: entry == LOCATION_VIEW_PAIR	 ? ENTRY_VIEWS
							 : entry - 1;
	switch (entry) {
	case DW_RLE_offset_pair:
		range->start = walk->base + read_distance(walk);
		range->end = walk->base + read_distance(walk);
		return true;
	case DW_RLE_startx_endx:
		range->start = read_indexed_address(walk);
		range->end = read_indexed_address(walk);
		return true;
	case DW_RLE_startx_length:
		range->start = read_indexed_address(walk);
		range->end = range->start + read_distance(walk);
		return true;
	case DW_RLE_start_end:
		range->start = read_address(walk);
		range->end = read_address(walk);
		return true;
	case DW_RLE_start_length:
		range->start = read_address(walk);
		range->end = range->start + reader_uleb(in);
		return true;
	case ENTRY_DEFAULT: /* it holds where no other entry does, which one range cannot say */
		*range = (struct range){ 0 };
		return true;
	case DW_RLE_base_addressx:
		walk->base = read_indexed_address(walk);
		return false;
	case DW_RLE_base_address:
		walk->base = read_address(walk);
		return false;
	case ENTRY_VIEWS:
		reader_uleb(in);
		reader_uleb(in);
		return false;
	default:
		walk->kind = LIST_ENDED;
		return false;
	}
}

bool list_next(struct list_walk *walk)
{
	if (walk->kind == LIST_OF_ONE) {
		walk->kind = LIST_ENDED;
		return true;
	}
	while (walk->kind != LIST_ENDED && !walk->in.failed) {
		if (!(walk->kind == LIST_OF_PAIRS ? read_pair(walk) : read_entry(walk)))
			continue;
		if (walk->of_locations)
			walk->expression =
				reader_span(&walk->in, walk->kind == LIST_OF_ENTRIES ? reader_uleb(&walk->in)
										     : reader_u16(&walk->in));
		if (!walk->in.failed)
			return true;
	}
	if (walk->in.failed)
		dwarf_file_warn_damaged(walk->unit->file);
	return false;
}
