/* A location expression, cut into its operations. */
#pragma once

#include "debuginfo/dwarf/die.h"

struct operation {
	uint8_t code; /* DW_OP_ */
	uint64_t number, second; /* signed ones are extended; of a block, `number` is its size */
	const uint8_t *block;
};

/* A longer expression computes a value, or lists the pieces of a struct that lies all over the place. */
enum { MOST_OPERATIONS = 96 };

struct operations {
	struct operation list[MOST_OPERATIONS];
	size_t count;
};

/* False, with none, if the expression is damaged, too long, or has an unknown operation. */
bool operations_read(struct operations *operations, const struct dwarf_unit *unit, struct span expression);

/* The same for an attribute that is one expression. `location` may be NULL. */
bool operations_of(struct operations *operations, const struct attribute_value *location);
