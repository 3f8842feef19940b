/*
 * What the files of this folder share. All that is learned from the DWARF is kept once for all threads; only
 * memory to allocate from is borrowed by one at a time.
 */
#pragma once

#include "base/threads/parallel.h"
#include "debuginfo/dwarf/scopes.h"
#include "debuginfo/frames/go.h"
#include "debuginfo/lines/table.h"
#include "debuginfo/units.h"

struct debuginfo_worker {
	atomic_bool is_taken;
	struct arena memory;
	struct scope_finder scopes;
	struct table function_names; /* see frames/names.c */
};

/* The subprograms of a unit that have code. */
struct function_index {
	struct once built;
	struct range_map ranges; /* to indices in `functions` */
	VEC(struct indexed_function {
		struct die die;
		_Atomic(const struct frame_map *) frames;
	}) functions;
};

/* What lies behind every `struct frame`: where its function is declared. */
struct declared_frame {
	struct frame frame;
	struct die die; /* with no unit if the frame is not from DWARF */
	struct source_location declared; /* only then */
};

struct unit {
	struct dwarf_unit *dwarf;
	struct line_table *_Atomic lines;
	struct function_index outer, nested;
};

/* The source files that tell whose the others are; see sources/owner.c. Either may be NULL. */
struct source_landmarks {
	struct once found;
	const char *main, *go_runtime;
};

struct debuginfo {
	struct binary *binary;
	struct warnings *warnings;
	struct dwarf_file own, shared; /* the second is the dwz file */
	struct elf_file *shared_file;
	struct source_files files;
	struct source_landmarks landmarks;
	struct go_frames *go; /* NULL unless the binary has Go code */

	struct once indexed;
	struct unit *units; /* one for each of the own file's */
	size_t unit_count;
	struct range_map unit_ranges; /* to indices in `units` */

	pthread_mutex_t lock; /* for these three */
	struct table die_indexes; /* by unit; see types/die_index.h */
	struct table line_tables;
	VEC(struct dwarf_file *) split_files; /* each owns its ELF file */

	struct once package_found;
	struct dwarf_file *package; /* may be NULL */

	struct once lines_listed, lines_indexed;
	atomic_size_t next_lines; /* of `all_lines`, for a thread to index */
	atomic_bool has_all_lines;
	VEC(struct line_table *) all_lines;
	struct range_map line_ranges; /* to indices in `all_lines` */

	struct debuginfo_worker workers[MAX_THREADS];
};

/* units.c */
void index_units(struct debuginfo *debuginfo);

/* The unit that covers `address`, or NULL. `limit` is as for range_map_find(). */
struct unit *unit_at(struct debuginfo *debuginfo, uint64_t address, uint64_t *limit);

/* The unit's line table, or NULL. */
struct line_table *unit_lines(struct debuginfo *debuginfo, struct unit *unit);

/* Adds those of a DIE's ranges that lie in the binary's code, and says whether there were any. */
bool add_code_ranges(const struct debuginfo *debuginfo, const struct die *die, struct range_map *map,
		     uint64_t value);
void units_deinit(struct debuginfo *debuginfo);

/* split.c: a skeleton's split unit, if that is found; else `unit`. */
NEVER_NULL struct dwarf_unit *follow_skeleton(struct debuginfo *debuginfo, struct dwarf_unit *unit);
void split_files_list(const struct debuginfo *debuginfo, struct input_files *inputs);
void split_files_deinit(struct debuginfo *debuginfo);

/* frames/functions.c */
struct indexed_function *function_at(struct debuginfo *debuginfo, struct unit *unit, uint64_t address,
				     uint64_t *limit);
void function_index_deinit(struct function_index *index);

/* lines/lines.c */
struct line_table_key {
	struct dwarf_sections *sections;
	const char *folder;
	uint64_t offset; /* UINT64_MAX gives no table */
};
struct line_table_entry {
	struct line_table_key key;
	struct line_table *table;
};
void lines_deinit(struct debuginfo *debuginfo);
struct line_table *line_table_at(struct debuginfo *debuginfo, struct line_table_key key);

/*
 * Lets lines be found without units. Threads that call it at once share the work. False if a table is older
 * than DWARF 5, and lacks its unit's folder.
 */
bool index_all_lines(struct debuginfo *debuginfo);

/* The two halves of debuginfo_locate(), in lines.c and frames.c. */
void locate_lines(struct debuginfo *debuginfo, const uint64_t *addresses, size_t count,
		  struct source_location *locations, uint32_t *discriminators);
void locate_frames(struct debuginfo *debuginfo, const uint64_t *addresses, size_t count,
		   const struct frame **frames);

/* frames/names.c: gives a frame the names of a subprogram. */
void name_frame(struct debuginfo_worker *worker, const struct die *function, struct frame *frame);
