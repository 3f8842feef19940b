/*
 * What one unit, or a whole binary, declares outside its functions' code. Each part of an index is built when
 * it is first asked, from the units' outlines, and serves all threads; `types` is the asking thread's.
 */
#pragma once

#include "debuginfo/types/die_types.h"
#include "debuginfo/types/reader.h"

/* The static variables of functions take a far longer walk to find than the others. */
enum variable_kind { VARIABLE_GLOBAL, VARIABLE_IN_FUNCTION, VARIABLE_THREAD_LOCAL, VARIABLE_KIND_COUNT };

struct die_index;

/* The index of a unit, or of the whole binary if `unit` is NULL. It lives as long as the debuginfo. */
NEVER_NULL struct die_index *die_index_of(struct debuginfo *debuginfo, struct dwarf_unit *unit);
void die_indexes_deinit(struct debuginfo *debuginfo);

bool die_index_variable_at(struct die_index *index, struct die_types *types, enum variable_kind kind,
			   uint64_t address, struct global *global);

/* A variable or a function by its name in the symbol table, which ends at a NUL or an '@'. */
bool die_index_named(struct die_index *index, const char *name, unsigned tag, struct die *die);

/* NULL if there is none, or if there are several that differ. */
const struct type *die_index_definition(struct die_index *index, struct die_types *types,
					const struct type *declaration);

/* See type_reader_may_be_embedded(). */
bool die_index_embeds(struct die_index *index, struct die_types *types, const struct type *type,
		      int64_t offset);

/* See type_reader_holders(). */
void die_index_holders(struct die_index *index, struct die_types *types, const struct type *type,
		       type_holders *holders);

/* See type_reader_structs(). */
void die_index_structs(struct die_index *index, struct die_types *types, type_holders *structs);

/* See type_reader_header(). */
const struct type *die_index_header(struct die_index *index, struct die_types *types, uint64_t distance,
				    uint64_t size);
