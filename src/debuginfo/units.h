/*
 * The DIEs of a debuginfo, for this folder alone. Any thread may use them. Addresses in the DWARF are the
 * binary's own, with no bias; a module's are relocated first.
 */
#pragma once

#include "debuginfo/debuginfo.h"
#include "debuginfo/dwarf/die.h"

/* False for code that came with a plain list of lines. */
bool debuginfo_has_dwarf(struct debuginfo *debuginfo);

/* The subprogram, never an inlined copy, that covers `address`. */
bool debuginfo_function_die(struct debuginfo *debuginfo, uint64_t address, struct die *function);

/* The unit whose code includes the address, or NULL. */
struct dwarf_unit *debuginfo_unit_covering(struct debuginfo *debuginfo, uint64_t address);

/* Compilation, partial and type units, split ones in place of their skeletons, then those of the dwz file. */
size_t debuginfo_unit_count(struct debuginfo *debuginfo);
NEVER_NULL struct dwarf_unit *debuginfo_unit(struct debuginfo *debuginfo, size_t index);

/* The file and line of DW_AT_decl_file and DW_AT_decl_line, by attributes that are read or by their DIE. */
struct source_location declared_location(struct debuginfo *debuginfo, const struct attributes *attributes);
struct source_location debuginfo_declaration(struct debuginfo *debuginfo, const struct die *die);
