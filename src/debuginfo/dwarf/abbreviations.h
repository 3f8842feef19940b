/* A unit's table of DIE layouts, with what can be said of each ahead of reading any DIE. */
#pragma once

#include "base/vec.h"
#include "debuginfo/dwarf/forms.h"

enum { SIZE_VARIES = UINT8_MAX };

struct abbreviation {
	uint64_t code;
	uint64_t present; /* a bit for each enum attribute */
	const uint8_t *layout; /* pairs of a name and a form, known to end with two zeros */
	uint16_t layout_size, tag;
	uint8_t size; /* of all the attributes, or SIZE_VARIES */
	uint8_t sibling_at; /* where a four-byte DW_AT_sibling always lies, or SIZE_VARIES */
	bool has_children;
	bool has_one_location; /* and not a list of them */
};

struct abbreviations {
	VEC(struct abbreviation) list; /* by code */
};

/* Reads up to the table's end, or to what is damaged. */
void abbreviations_read(struct abbreviations *table, struct reader *in, struct unit_format format);

const struct abbreviation *abbreviations_search(const struct abbreviations *table, uint64_t code);

/* NULL if there is none. Compilers number them from 1, without gaps. */
static inline const struct abbreviation *abbreviations_find(const struct abbreviations *table, uint64_t code)
{
	return code - 1 < table->list.count && table->list.items[code - 1].code == code
		       ? &table->list.items[code - 1]
		       : abbreviations_search(table, code);
}
