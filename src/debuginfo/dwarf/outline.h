/*
 * The DIEs of a few kinds in a unit, found by one walk that all threads share. Nearly all of a unit is
 * members, parameters and inlined code, which the walk steps over.
 *
 * OUTLINE_DECLARATIONS: functions, variables and imports, at the top level and in namespaces.
 * OUTLINE_TYPES: the definitions of structs, classes and unions, in those places and in each other; imports.
 * OUTLINE_STATICS: variables with one location, in functions too; imports.
 * OUTLINE_ALL_CODE: functions with code, wherever they are.
 */
#pragma once

#include "debuginfo/dwarf/die.h"

const struct die_outline *unit_outline(struct dwarf_unit *unit, enum outline_kind kind);

static inline struct die outlined_die(struct dwarf_unit *unit, const struct outlined *entry)
{
	return (struct die){ unit->bytes.data + entry->at, unit,
			     &unit->abbreviations->list.items[entry->abbreviation], NULL };
}

static inline bool die_is_code(const struct die *die)
{
	return die_tag(die) == DW_TAG_subprogram && (die_has(die, AT_LOW_PC) || die_has(die, AT_RANGES));
}
