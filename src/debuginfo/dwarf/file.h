/*
 * The units of one file of DWARF. They are listed when the first is asked for, and each is opened when its
 * first DIE is. Nothing changes after that, so all threads share them, which libdw's handles do not allow.
 */
#pragma once

#include "base/table.h"
#include "debuginfo/dwarf/abbreviations.h"
#include "debuginfo/dwarf/sections.h"

/* The groups of languages that are treated differently. */
enum language_family {
	UNIT_OTHER,
	UNIT_C,
	UNIT_CXX,
	UNIT_RUST,
	UNIT_FORTRAN,
	UNIT_ADA_OR_PASCAL,
	UNIT_GO_D_OR_OCAML
};

/* See outline.h. */
enum outline_kind { OUTLINE_DECLARATIONS, OUTLINE_TYPES, OUTLINE_STATICS, OUTLINE_ALL_CODE, OUTLINE_KINDS };

struct outlined {
	uint32_t at, abbreviation;
};

struct dwarf_unit {
	uint64_t offset; /* in .debug_info; those of .debug_types are numbered on from its end */
	struct span bytes;
	struct dwarf_file *file;
	struct unit_format format;
	uint8_t type; /* DW_UT_; before DWARF 5 only a type unit can be told from the others here */
	uint32_t root_at, type_at;
	uint64_t signature; /* of a type; or what ties a skeleton to its split unit */
	uint64_t abbreviations_at;

	/* Where its parts of the sections begin. Those that its root gives are set when it is opened. */
	uint64_t strings_base, addresses_base, ranges_base, locations_base;
	uint64_t split_ranges_base; /* of a skeleton of DWARF 4, for its split unit */

	struct once opened;
	const struct abbreviations *abbreviations;
	uint64_t low_pc;
	uint16_t language; /* DW_LANG_; dwz's partial units name none */
	enum language_family family;

	/* A split unit has these set before any of its DIEs is handed out. */
	struct dwarf_unit *_Atomic skeleton;
	struct once split_found;
	struct dwarf_unit *split;

	struct die_outline {
		struct once made;
		VEC(struct outlined) dies;
	} outlines[OUTLINE_KINDS];
};

struct dwarf_file {
	struct dwarf_sections sections;
	struct dwarf_file *shared; /* what dwz moved out of it; may be NULL */

	/* Private. */
	struct once listed;
	VEC(struct dwarf_unit) units;
	struct table by_signature;
	pthread_mutex_t lock; /* for the next */
	struct table abbreviation_tables;
	atomic_size_t abbreviation_bytes;
};

/* `file` is zeroed. `elf` may be NULL, which makes one without units. */
void dwarf_file_init(struct dwarf_file *file, const struct elf_file *elf, bool is_split,
		     struct warnings *warnings);
void dwarf_file_deinit(struct dwarf_file *file);

/* Those of .debug_info, then those of .debug_types. */
struct dwarf_unit *dwarf_file_units(struct dwarf_file *file, size_t *count);

/* These give NULL if there is none. */
struct dwarf_unit *dwarf_file_unit_holding(struct dwarf_file *file, uint64_t offset);
struct dwarf_unit *dwarf_file_unit_signed(struct dwarf_file *file, uint64_t signature);

NEVER_NULL const struct abbreviations *dwarf_file_abbreviations(struct dwarf_file *file,
								const struct dwarf_unit *unit);

void dwarf_file_warn_damaged(const struct dwarf_file *file);

static inline bool unit_is_of_type(const struct dwarf_unit *unit)
{
	return unit->type == DW_UT_type || unit->type == DW_UT_split_type;
}

/* A reader of a section, at `offset`. */
static inline struct reader dwarf_file_reader(struct dwarf_file *file, enum section_id id, uint64_t offset)
{
	return reader_from(elf_file_reader(file->sections.file, dwarf_sections_get(&file->sections, id)),
			   offset);
}
