/*
 * DWARF's debugging information entries (DIEs) and their attributes, read in place. A DIE is a few pointers,
 * good on any thread for as long as its file is. What is damaged reads as absent, with a warning.
 */
#pragma once

#include "debuginfo/dwarf/file.h"

/* DIEs nest no deeper than this in any real program. */
enum { DEEPEST_DIE = 400 };

struct die {
	const uint8_t *at; /* its attributes; tells it from every other DIE */
	struct dwarf_unit *unit;
	const struct abbreviation *abbreviation;
	const uint8_t *end; /* after its children, once a loop has been through them all; else NULL */
};

/* Each of these is false if there is no such DIE. */
bool unit_root(struct dwarf_unit *unit, struct die *root);
bool die_first_child(struct die *parent, struct die *child);
bool die_next_child(struct die *parent, struct die *child);

/* Declares `child` as each child of `parent` in turn. A body that goes through `child`'s own saves a skip. */
#define die_for_each_child(child, parent) \
	for (struct die child, *more_ = die_first_child(parent, &(child)) ? &(child) : NULL; more_; \
	     more_ = die_next_child(parent, &(child)) ? more_ : NULL)

static inline unsigned die_tag(const struct die *die)
{
	return die->abbreviation->tag;
}

static inline bool die_has(const struct die *die, enum attribute which)
{
	return die->abbreviation->present & BIT(which);
}

static inline bool tag_is_aggregate(unsigned tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

struct attribute_value {
	struct dwarf_unit *unit;
	const uint8_t *data; /* of a block or a text */
	uint64_t number; /* of a block, its size */
	enum value_class class;
};

/* All the attributes of a DIE, read in one pass. */
struct attributes {
	uint64_t present;
	struct attribute_value values[AT_LIMIT];
};

void attributes_read(struct attributes *attributes, const struct die *die);

/* Those of a unit's root. False if it has none. */
bool unit_root_attributes(struct dwarf_unit *unit, struct attributes *attributes);

/* As attributes_read(), with the names, type, convention and place from its origins and specification. */
void attributes_read_inherited(struct attributes *attributes, const struct die *die);

/* NULL if it is absent. */
static inline const struct attribute_value *attribute(const struct attributes *attributes,
						      enum attribute which)
{
	return attributes->present & BIT(which) ? &attributes->values[which] : NULL;
}

static inline uint64_t attribute_number(const struct attributes *attributes, enum attribute which,
					uint64_t otherwise)
{
	const struct attribute_value *value = attribute(attributes, which);

	return value && (value->class == VALUE_CONSTANT || value->class == VALUE_OFFSET) ? value->number
											 : otherwise;
}

/* An attribute as a text, a DIE or an address. NULL, or false, if it is absent or of another class. */
const char *attribute_text(const struct attributes *attributes, enum attribute which);
bool attribute_die(const struct attributes *attributes, enum attribute which, struct die *die);
bool attribute_address(const struct attributes *attributes, enum attribute which, uint64_t *address);

/* The DIE that one of `die`'s own attributes refers to. False if there is none. */
bool die_follow(const struct die *die, enum attribute which, struct die *target);

/* Its own DW_AT_name, or that of its origin; may be NULL. */
const char *die_name(const struct die *die);

/* An entry of .debug_addr. */
bool unit_address(const struct dwarf_unit *unit, uint64_t index, uint64_t *address);
