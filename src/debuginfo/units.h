/*
 * The libdw side of a debuginfo, for this folder alone. A libdw handle is not thread-safe, so each worker has
 * its own, over sections that all share: a DIE is good only on the worker that got it, while its offset means
 * the same on all. Addresses in the DWARF are the binary's own, with no bias; a module's are relocated first.
 */
#pragma once

#include <elfutils/libdw.h>

#include "debuginfo/debuginfo.h"

struct binary *debuginfo_binary(const struct debuginfo *debuginfo);

/* This worker's handle, with every section ready and the dwz file attached. NULL if there is no DWARF. */
Dwarf *debuginfo_dwarf(struct debuginfo *debuginfo, unsigned worker);

/* The unit that covers `address`; of a skeleton, the split unit if its .dwo file is found. */
bool debuginfo_unit_die(struct debuginfo *debuginfo, unsigned worker, uint64_t address, Dwarf_Die *unit);

/* The subprogram, never an inlined copy, that covers `address`. */
bool debuginfo_function_die(struct debuginfo *debuginfo, unsigned worker, uint64_t address,
			    Dwarf_Die *function);

/* A place in the series of all units. Zeroed, it is before the first. */
struct unit_cursor {
	Dwarf_CU *unit;
	bool in_shared_file;
};

/* Compilation, partial and type units, split ones in place of their skeletons, then those of the dwz file. */
bool debuginfo_next_unit(struct debuginfo *debuginfo, unsigned worker, struct unit_cursor *cursor,
			 Dwarf_Die *unit);

/* The unwinding rules at `address`, from .eh_frame or else .debug_frame. To be freed; NULL if none. */
Dwarf_Frame *debuginfo_unwind_rules(struct debuginfo *debuginfo, unsigned worker, uint64_t address);

/* The file and line of DW_AT_decl_file and DW_AT_decl_line, far cheaper than by dwarf_decl_file(). */
struct source_place debuginfo_declaration(struct debuginfo *debuginfo, unsigned worker, Dwarf_Die *die);
