/* A DIE's attributes, read in one pass: libdw walks all of them for each one that is asked for. */
#pragma once

#include <dwarf.h>

#include "debuginfo/types/type.h"
#include "debuginfo/units.h"

enum attribute {
	AT_NAME = 1,

	AT_TYPE,
	AT_ORIGIN, /* abstract origin or specification */
	AT_SIGNATURE,
	AT_BYTE_SIZE,
	AT_BIT_SIZE,
	AT_BIT_OFFSET,
	AT_DATA_BIT_OFFSET,
	AT_MEMBER_LOCATION,
	AT_LOCATION,
	AT_DECLARATION,
	AT_ARTIFICIAL,
	AT_ALIGNMENT,
	AT_ENCODING,
	AT_COUNT,
	AT_UPPER_BOUND,
	AT_DECL_LINE,
	AT_VECTOR,
	AT_CONVENTION,
	AT_FRAME_BASE,
	AT_CALL_ORIGIN,
	AT_RETURN_PC,
	AT_LOW_PC,
	AT_IMPORT,
	AT_LIMIT,
};

struct attributes {
	uint32_t present;
	Dwarf_Attribute values[AT_LIMIT];
};

/* Declares `child` as each child of the DIE in turn. */
#define die_for_each_child(child, die) \
	for (Dwarf_Die child, *more_ = dwarf_child(die, &(child)) == 0 ? &(child) : NULL; more_; \
	     more_ = dwarf_siblingof(&(child), &(child)) == 0 ? more_ : NULL)

void attributes_read(struct attributes *attributes, Dwarf_Die *die);

/* The same, with the names, type and convention that its origins and its specification give it. */
void attributes_read_inherited(struct attributes *attributes, Dwarf_Die *die);

static inline Dwarf_Attribute *attribute(struct attributes *attributes, enum attribute which)
{
	return attributes->present & BIT(which) ? &attributes->values[which] : NULL;
}

uint64_t attribute_number(struct attributes *attributes, enum attribute which, uint64_t otherwise);

static inline const char *attribute_text(struct attributes *attributes, enum attribute which)
{
	return attribute(attributes, which) ? dwarf_formstring(&attributes->values[which]) : NULL;
}

static inline bool attribute_die(struct attributes *attributes, enum attribute which, Dwarf_Die *die)
{
	return attribute(attributes, which) && dwarf_formref_die(&attributes->values[which], die);
}

/* Of the unit that holds the DIE. */
enum type_language die_language(Dwarf_Die *die);

static inline bool tag_is_aggregate(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}
