/*
 * A type laid open: a row for each member, base class and hole, nested ones included, in the order in which a
 * declaration would show them. An array of structs shows its first element, which stands for all.
 */
#pragma once

#include "code/types/access.h"

enum outline_row_kind {
	OUTLINE_TYPE, /* the first row, and no other */
	OUTLINE_MEMBER,
	OUTLINE_BASE,
	OUTLINE_HOLE,
	OUTLINE_PADDING, /* a hole after the last member */
};

struct outline_row {
	enum outline_row_kind kind;
	uint32_t depth; /* 0 for the type itself */
	uint32_t parent, end; /* the rows after this one and before `end` lie inside it */
	uint64_t offset, size; /* in bytes, from the start of the whole type */
	uint16_t bit_size; /* 0 unless it is a bit-field */
	uint8_t bit_offset;
	const char *name; /* NULL if it has none */
	const char *path; /* "head.next", "slots[].key"; that of its parent if it has no name */
	const char *access_path; /* the same as an access has it, without Rust's wrappers */
	const char *declaration; /* "char note[32]", "unsigned int dirty:1", "class Base"; NULL for a hole */
	const char *full_declaration; /* the same before name_shorten() */
	const struct type *type; /* NULL for a hole */
	const uint32_t *member_rows; /* for each member of its innermost element; NULL if it is not opened */
};

struct outline {
	const struct outline_row *rows;
	uint32_t count;
};

struct outline outline_of(const struct data_type *type, struct arena *arena);

/* The one row that an access to the type is charged to. If it may be to several, the row around them. */
uint32_t outline_find(const struct outline *outline, const struct data_access *access);

/* "char note[32]", "unsigned int dirty:1". */
const char *member_declaration(const struct member *member, struct arena *arena);

static inline bool outline_has_members(const struct outline *outline, uint32_t row)
{
	return outline->rows[row].end > row + 1;
}
