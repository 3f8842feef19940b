/* Turns DIEs into types, each once. */
#pragma once

#include "base/table.h"
#include "debuginfo/dwarf/scopes.h"
#include "debuginfo/types/type.h"
#include "debuginfo/units.h"

/* The definition of a declared struct, or the declaration if there is none. */
typedef const struct type *type_definer(void *definer, const struct type *declaration);

struct defined_type {
	uint64_t key;
	const struct type *type; /* NULL if several differ */
};

struct die_types {
	struct type_loader loader;
	type_definer *define;
	void *definer;
	struct arena *arena;
	bool big_endian;
	struct table by_die;
	struct table definitions; /* of struct defined_type, for die_index_definition() */
	struct scope_finder scopes;
};

void die_types_init(struct die_types *types, struct binary_format format, type_definer *define, void *definer,
		    struct arena *arena);
void die_types_deinit(struct die_types *types);

NEVER_NULL const struct type *die_types_get(struct die_types *types, const struct die *die);

/* The type that DW_AT_type names; void if there is none. */
NEVER_NULL const struct type *die_types_of(struct die_types *types, const struct attributes *attributes);

enum type_language type_language_of(const struct dwarf_unit *unit);

static inline struct die die_of_type(const struct type *type)
{
	return (struct die){ type->origin[0], (struct dwarf_unit *)type->origin[1], type->origin[2], NULL };
}
