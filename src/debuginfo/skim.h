/*
 * A quick pass over a unit's DIEs that stops only at those of a few kinds. Nearly all DIEs are types, and
 * dwarf_siblingof() spends several times as long stepping over one, for it works out the layout anew each
 * time.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/util.h"

enum skim_kind {
	SKIM_CODE = 1 << 0, /* subprograms that have code */
	SKIM_FUNCTIONS = 1 << 1, /* all subprograms */
	SKIM_PLACED_VARIABLES = 1 << 2, /* those with a location that is not a list */
	SKIM_VARIABLES = 1 << 3,
	SKIM_IMPORTS = 1 << 4,
};

/* Namespaces and modules are always entered. */
enum skim_depth { SKIM_TOP_LEVEL, SKIM_INTO_CODE, SKIM_EVERYWHERE };

struct skim_request {
	unsigned kinds; /* enum skim_kind */
	enum skim_depth depth;
	void (*visit)(void *context, Dwarf_Die *die);
	void *context;
};

/* Not for a type unit. */
void skim_unit(Dwarf_Die *unit, bool big_endian, struct skim_request request);
