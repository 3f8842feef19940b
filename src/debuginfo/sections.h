/*
 * The DWARF sections of one file, shared by all workers. Each has its place in memory from the start, and is
 * inflated or relocated into it when first needed. libdw is shown these places through an ELF image that has
 * headers and nothing else, so it inflates nothing itself and reads formats that it does not know.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/warnings.h"
#include "binary/elf_file.h"
#include "binary/once.h"

enum section_id {
	SECTION_INFO,
	SECTION_LINE,
	SECTION_LOCLISTS,
	SECTION_LOC,
	SECTION_TYPES,
	SECTION_STR,
	SECTION_RNGLISTS,
	SECTION_RANGES,
	SECTION_ABBREV,
	SECTION_LINE_STR,
	SECTION_STR_OFFSETS,
	SECTION_ADDR,
	SECTION_FRAME,
	SECTION_COUNT,
};

struct dwarf_sections {
	const struct elf_file *file; /* NULL if there are none */
	struct warnings *warnings;
	struct dwarf_section {
		const struct elf_section *source;
		struct span bytes;
		uint8_t *copy; /* where `bytes` lie, unless that is in the file */
		struct once filled;
	} all[SECTION_COUNT];
};

/* `sections` is zeroed. */
void dwarf_sections_init(struct dwarf_sections *sections, const struct elf_file *file,
			 struct warnings *warnings);
void dwarf_sections_deinit(struct dwarf_sections *sections);

/* Whether it takes work to make a section ready for a set of `enum debug_need`. */
bool dwarf_sections_must_fill(const struct dwarf_sections *sections, enum section_id id, unsigned needs);

/* Makes it ready. A damaged section reads as zeros, with a warning. */
struct span dwarf_sections_get(struct dwarf_sections *sections, enum section_id id);
void dwarf_sections_fill(struct dwarf_sections *sections, unsigned needs);

struct dwarf_handle {
	Elf *image;
	Dwarf *dwarf; /* NULL if libdw refuses the sections */
};

struct dwarf_handle dwarf_handle_open(struct dwarf_sections *sections);
void dwarf_handle_close(struct dwarf_handle *handle);
