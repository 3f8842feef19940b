/*
 * What the files of this folder share. All that is learned from the DWARF is kept once for all workers, with
 * DIEs named by their offsets; only libdw's handles, and memory to allocate from, are a worker's own.
 */
#pragma once

#include "base/parallel.h"
#include "debuginfo/line_table.h"
#include "debuginfo/units.h"

struct worker {
	struct dwarf_handle own, shared;
	bool is_open;
	Elf *code;
	Dwarf_CFI *unwinding;
	struct arena memory;
	struct table function_names; /* see frame_names.c */
};

/* The subprograms of a unit that have code. */
struct function_index {
	struct once built;
	struct range_map ranges; /* to places in `functions` */
	VEC(struct indexed_function {
		Dwarf_Off offset;
		_Atomic(const struct frame_map *) frames;
	}) functions;
};

struct unit {
	Dwarf_Off offset;
	struct line_table *_Atomic lines;
	uint64_t lines_offset; /* UINT64_MAX if it has none */
	const char *folder;
	struct function_index outer, nested;
};

struct debuginfo {
	struct binary *binary;
	struct warnings *warnings;
	struct dwarf_sections own, shared; /* the second are those of the dwz file */
	struct elf_file *shared_file;
	struct source_files files;

	struct once indexed;
	VEC(struct unit *) units;
	struct range_map unit_ranges; /* to places in `units` */

	pthread_mutex_t lock;
	struct table line_tables;

	struct once lines_indexed;
	atomic_bool has_all_lines;
	VEC(struct line_table *) all_lines;
	struct range_map line_ranges; /* to places in `all_lines` */

	struct worker workers[MAX_THREADS];
};

/* units.c: as debuginfo_dwarf(), with only the sections ready that lines and frames need. */
Dwarf *worker_dwarf(struct debuginfo *debuginfo, unsigned number);
void index_units(struct debuginfo *debuginfo, unsigned worker);

/* NULL if none covers `address`. `limit` is as for range_map_find(). */
struct unit *unit_at(struct debuginfo *debuginfo, unsigned worker, uint64_t address, uint64_t *limit);
bool unit_die(struct debuginfo *debuginfo, unsigned worker, const struct unit *unit, Dwarf_Die *die);

/* NULL if it has none. */
struct line_table *unit_lines(struct debuginfo *debuginfo, struct unit *unit);

/* Adds those of a DIE's ranges that lie in the binary's code, and says whether there were any. */
bool add_code_ranges(const struct debuginfo *debuginfo, Dwarf_Die *die, struct range_map *map,
		     uint64_t value);
void units_deinit(struct debuginfo *debuginfo);

/* split.c: replaces a skeleton by its split unit, if that is found. */
void follow_skeleton(struct debuginfo *debuginfo, Dwarf_Die *unit);

/* functions.c */
struct indexed_function *function_at(struct debuginfo *debuginfo, unsigned worker, struct unit *unit,
				     uint64_t address, uint64_t *limit);
bool die_in_unit(struct debuginfo *debuginfo, unsigned worker, const struct unit *unit, Dwarf_Off offset,
		 Dwarf_Die *die);
void function_index_deinit(struct function_index *index);

/* lines.c */
struct line_table_key {
	struct dwarf_sections *sections;
	const char *folder;
	uint64_t offset; /* UINT64_MAX gives no table */
};
void lines_init(struct debuginfo *debuginfo);
void lines_deinit(struct debuginfo *debuginfo);
struct line_table *line_table_at(struct debuginfo *debuginfo, struct line_table_key key);

/* Lets lines be found without units. False if a table is older than DWARF 5, and lacks its unit's folder. */
bool index_all_lines(struct debuginfo *debuginfo);

/* The two halves of debuginfo_locate(), in lines.c and frames.c. */
void locate_lines(struct debuginfo *debuginfo, unsigned worker, const uint64_t *addresses, size_t count,
		  struct source_place *places);
void locate_frames(struct debuginfo *debuginfo, unsigned worker, const uint64_t *addresses, size_t count,
		   const struct frame **frames);

/* frame_names.c: sets the names of a frame whose DIE is a subprogram or an inlined copy of one. */
void name_frame(struct worker *worker, Dwarf_Die *die, struct frame *frame);

/* DIEs nest no deeper than this in any real program. */
enum { DEEPEST_DIE = 400 };

static inline uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? otherwise : value;
}

/* "" if it has none. */
static inline const char *die_text(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	const char *text = dwarf_formstring(dwarf_attr(die, name, &attribute));

	return text ? text : "";
}

/* Declares `child` as each child of `parent` in turn. */
#define die_for_each_child(child, parent) \
	for (Dwarf_Die child, *more_ = dwarf_child(parent, &child) ? NULL : &child; more_; \
	     more_ = dwarf_siblingof(&child, &child) ? NULL : &child)
