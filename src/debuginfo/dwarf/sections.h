/*
 * The DWARF sections of one file, shared by all threads. Each is inflated or relocated when it is first
 * needed; one that needs neither is used where it lies in the mapped file.
 */
#pragma once

#include "base/threads/once.h"
#include "base/warnings.h"
#include "binary/elf/file.h"

enum section_id {
	SECTION_INFO,
	SECTION_LINE,
	SECTION_LOCLISTS,
	SECTION_LOC,
	SECTION_TYPES,
	SECTION_STR,
	SECTION_RNGLISTS,
	SECTION_RANGES,
	SECTION_ARANGES,
	SECTION_ABBREV,
	SECTION_LINE_STR,
	SECTION_STR_OFFSETS,
	SECTION_ADDR,
	SECTION_FRAME,
	SECTION_UNIT_INDEX,
	SECTION_TYPE_INDEX,
	SECTION_COUNT,
};

struct dwarf_sections {
	const struct elf_file *file; /* NULL if there are none */
	struct warnings *warnings;
	bool is_split; /* a .dwo or a .dwp */
	struct dwarf_section {
		const struct elf_section *source;
		struct span bytes; /* the size is known from the start */
		bool is_copy;
		struct once filled;
	} all[SECTION_COUNT];
};

/* `sections` is zeroed. */
void dwarf_sections_init(struct dwarf_sections *sections, const struct elf_file *file, bool is_split,
			 struct warnings *warnings);
void dwarf_sections_deinit(struct dwarf_sections *sections);

/* Whether it takes work to make a section ready. */
static inline bool dwarf_sections_must_fill(const struct dwarf_sections *sections, enum section_id id)
{
	return sections->all[id].is_copy && !sections->all[id].filled.done;
}

void dwarf_sections_fill(struct dwarf_sections *sections, enum section_id id);

/* A damaged section reads as zeros, with a warning. One of strings ends with a NUL. */
static inline struct span dwarf_sections_get(struct dwarf_sections *sections, enum section_id id)
{
	if (dwarf_sections_must_fill(sections, id))
		dwarf_sections_fill(sections, id);
	return sections->all[id].bytes;
}

/* Reads the length that begins a unit or a table. Returns its rest, and leaves `section` at the next. */
static inline struct reader dwarf_next_table(struct reader *section, unsigned *offset_size)
{
	uint32_t length = reader_u32(section);

	*offset_size = length == UINT32_MAX ? 8 : 4;
	return reader_part(section, length == UINT32_MAX ? reader_u64(section) : length);
}
