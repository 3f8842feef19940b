#include "debuginfo/dwarf/sections.h"

#include <stdio.h>

#include "base/text.h"
#include "binary/elf/contents.h"
#include "binary/elf/inflate.h"

static const char *const names[SECTION_COUNT] = {
	[SECTION_INFO] = "info",	   [SECTION_LINE] = "line",
	[SECTION_LOCLISTS] = "loclists",   [SECTION_LOC] = "loc",
	[SECTION_TYPES] = "types",	   [SECTION_STR] = "str",
	[SECTION_RNGLISTS] = "rnglists",   [SECTION_RANGES] = "ranges",
	[SECTION_ARANGES] = "aranges",	   [SECTION_ABBREV] = "abbrev",
	[SECTION_LINE_STR] = "line_str",   [SECTION_STR_OFFSETS] = "str_offsets",
	[SECTION_ADDR] = "addr",	   [SECTION_FRAME] = "frame",
	[SECTION_UNIT_INDEX] = "cu_index", [SECTION_TYPE_INDEX] = "tu_index",
};

static void warn_damaged(const struct dwarf_sections *sections, const struct elf_section *source)
{
	warnings_add(sections->warnings,
		     "%s: its section %s is damaged, or compressed in an unknown way, so lines or types are "
		     "missing; get a good copy of the file",
		     sections->file->path, source->name);
}

/* The next section of the same name, or NULL. In a .dwo file each type unit has one of its own. */
static const struct elf_section *next_part(const struct dwarf_sections *sections,
					   const struct elf_section *part)
{
	const struct elf_section *end = sections->file->sections.items + sections->file->sections.count;

	for (const struct elf_section *next = part + 1; sections->is_split && next < end; next++)
		if (next->bytes.size && text_equal(next->name, part->name))
			return next;
	return NULL;
}

static void find_section(struct dwarf_sections *sections, enum section_id id)
{
	struct dwarf_section *section = &sections->all[id];
	const struct elf_file *file = sections->file;
	char name[32];

	snprintf(name, sizeof name, "%s%s", names[id],
		 sections->is_split && id < SECTION_UNIT_INDEX ? ".dwo" : "");
	const struct elf_section *source = section->source = elf_file_debug_section(file, name);
	if (!source)
		return;
	for (const struct elf_section *part = source; part; part = next_part(sections, part))
		section->bytes.size += elf_contents_size(file, part);
	if (section->bytes.size > inflate_limit(file->bytes.size))
		section->bytes.size = 0;
	/* A copy is followed by a NUL. */
	bool is_unended =
		(id == SECTION_STR || id == SECTION_LINE_STR) && source->bytes.data[source->bytes.size - 1];

	if (!section->bytes.size)
		warn_damaged(sections, source);
	else if (elf_contents_are_plain(file, source) && !is_unended && !next_part(sections, source))
		section->bytes = source->bytes;
	else
		section->is_copy = true;
}

void dwarf_sections_init(struct dwarf_sections *sections, const struct elf_file *file, bool is_split,
			 struct warnings *warnings)
{
	sections->file = file;
	sections->warnings = warnings;
	sections->is_split = is_split;
	for (enum section_id id = 0; file && id < SECTION_COUNT; id++)
		find_section(sections, id);
}

void dwarf_sections_deinit(struct dwarf_sections *sections)
{
	for (enum section_id id = 0; id < SECTION_COUNT; id++)
		if (sections->all[id].is_copy)
			free((void *)sections->all[id].bytes.data);
}

void dwarf_sections_fill(struct dwarf_sections *sections, enum section_id id)
{
	struct dwarf_section *section = &sections->all[id];

	if (!once_begin(&section->filled))
		return;
	uint8_t *copy = xmalloc(section->bytes.size + 1);
	section->bytes.data = copy;
	for (const struct elf_section *part = section->source; part; part = next_part(sections, part)) {
		size_t size = elf_contents_size(sections->file, part);

		if (!elf_contents_read(sections->file, part, copy)) {
			memset(copy, 0, size);
			warn_damaged(sections, part);
		}
		copy += size;
	}
	*copy = '\0';
	once_end(&section->filled);
}
