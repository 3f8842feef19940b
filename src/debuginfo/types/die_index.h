/*
 * What one unit, or a whole binary, declares outside its functions' code. Each part of an index is built when
 * it is first asked, by one walk.
 */
#pragma once

#include "base/vec.h"
#include "debuginfo/types/die_types.h"
#include "debuginfo/types/reader.h"

struct placed_die {
	uint64_t address;
	Dwarf_Die die;
};

/* The static variables of functions take a far longer walk to find than the others. */
enum variable_kind { VARIABLE_GLOBAL, VARIABLE_IN_FUNCTION, VARIABLE_THREAD_LOCAL, VARIABLE_KIND_COUNT };

struct die_index {
	struct die_types *types;
	struct debuginfo *debuginfo;
	unsigned worker;
	Dwarf_Die unit; /* zeroed for the whole binary */

	/* Private. */
	unsigned built;
	VEC(struct placed_die) variables[VARIABLE_KIND_COUNT];
	struct table names, definitions, embeddings;
};

/* `unit` is NULL for the whole binary. */
void die_index_init(struct die_index *index, struct die_types *types, struct debuginfo *debuginfo,
		    unsigned worker, const Dwarf_Die *unit);
void die_index_deinit(struct die_index *index);

bool die_index_variable_at(struct die_index *index, enum variable_kind kind, uint64_t address,
			   struct global *global);

/* A variable or a function by its name in the symbol table, which ends at a NUL or an '@'. */
bool die_index_named(struct die_index *index, const char *name, int tag, Dwarf_Die *die);

/* NULL if there is none, or if there are several that differ. */
const struct type *die_index_definition(struct die_index *index, const struct type *declaration);

/* See type_reader_may_be_embedded(). */
bool die_index_embeds(struct die_index *index, const struct type *type, int64_t offset);
