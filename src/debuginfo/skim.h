/*
 * A quick pass over a unit's DIEs that looks only for subprograms with code. Nearly all DIEs are types, and
 * dwarf_siblingof() spends several times as long stepping over one, for it works out the layout anew each
 * time.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/util.h"

typedef void skim_visitor(void *context, Dwarf_Die *function);

/* Looks at the top level and into namespaces and modules or, if `is_thorough`, everywhere. */
void skim_functions(Dwarf_Die *unit, bool big_endian, bool is_thorough, skim_visitor *visit, void *context);
