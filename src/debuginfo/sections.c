#include "debuginfo/sections.h"

#include <fcntl.h>
#include <unistd.h>

#include "binary/elf_contents.h"
#include "debuginfo/debuginfo.h"

#define PREFIX ".debug_"

enum { ALWAYS = DEBUG_LINES | DEBUG_FRAMES | DEBUG_TYPES };

/* The names lie in the table itself, which thus serves as the image's table of section names. */
static const struct section_kind {
	char name[23];
	uint8_t needed_for;
} kinds[SECTION_COUNT + 1] = {
	[SECTION_INFO] = { PREFIX "info", ALWAYS },
	[SECTION_LINE] = { PREFIX "line", ALWAYS },
	[SECTION_LOCLISTS] = { PREFIX "loclists", DEBUG_TYPES },
	[SECTION_LOC] = { PREFIX "loc", DEBUG_TYPES },
	[SECTION_TYPES] = { PREFIX "types", ALWAYS }, /* libdw goes on to these when it lists units */
	[SECTION_STR] = { PREFIX "str", ALWAYS },
	[SECTION_RNGLISTS] = { PREFIX "rnglists", ALWAYS },
	[SECTION_RANGES] = { PREFIX "ranges", ALWAYS },
	[SECTION_ABBREV] = { PREFIX "abbrev", ALWAYS },
	[SECTION_LINE_STR] = { PREFIX "line_str", ALWAYS },
	[SECTION_STR_OFFSETS] = { PREFIX "str_offsets", ALWAYS },
	[SECTION_ADDR] = { PREFIX "addr", ALWAYS },
	[SECTION_FRAME] = { PREFIX "frame", DEBUG_TYPES },
};

static void warn_damaged(const struct dwarf_sections *sections, const struct elf_section *source)
{
	warnings_add(sections->warnings,
		     "%s: its section %s is damaged, or compressed in an unknown way, so lines or types are "
		     "missing; get a good copy of the file",
		     sections->file->path, source->name);
}

static bool is_strings(enum section_id id)
{
	return id == SECTION_STR || id == SECTION_LINE_STR;
}

void dwarf_sections_init(struct dwarf_sections *sections, const struct elf_file *file,
			 struct warnings *warnings)
{
	sections->file = file;
	sections->warnings = warnings;
	for (enum section_id id = 0; id < SECTION_COUNT; id++) {
		struct dwarf_section *section = &sections->all[id];
		const struct elf_section *source =
			elf_file_debug_section(file, kinds[id].name + strlen(PREFIX));

		if (!source)
			continue;
		size_t size = elf_contents_size(file, source);
		/* libdw trusts the last string to end; a copy is followed by a NUL. */
		bool is_unended = is_strings(id) && source->bytes.data[source->bytes.size - 1];

		section->source = source;
		if (!size) {
			warn_damaged(sections, source);
		} else if (elf_contents_are_plain(file, source) && !is_unended) {
			section->bytes = source->bytes;
		} else {
			section->copy = xcalloc(size + 1, 1);
			section->bytes = (struct span){ section->copy, size };
		}
	}
}

void dwarf_sections_deinit(struct dwarf_sections *sections)
{
	for (enum section_id id = 0; id < SECTION_COUNT; id++)
		free(sections->all[id].copy);
}

bool dwarf_sections_must_fill(const struct dwarf_sections *sections, enum section_id id, unsigned needs)
{
	return sections->all[id].copy && (kinds[id].needed_for & needs) && !sections->all[id].filled.done;
}

struct span dwarf_sections_get(struct dwarf_sections *sections, enum section_id id)
{
	struct dwarf_section *section = &sections->all[id];

	if (section->copy && once_begin(&section->filled)) {
		if (!elf_contents_read(sections->file, section->source, section->copy)) {
			memset(section->copy, 0, section->bytes.size);
			warn_damaged(sections, section->source);
		}
		once_end(&section->filled);
	}
	return section->bytes;
}

void dwarf_sections_fill(struct dwarf_sections *sections, unsigned needs)
{
	for (enum section_id id = 0; id < SECTION_COUNT; id++)
		if (dwarf_sections_must_fill(sections, id, needs))
			dwarf_sections_get(sections, id);
}

static size_t add_section(Elf *image, size_t name, uint32_t type, struct span bytes)
{
	Elf_Scn *section = elf_newscn(image);
	Elf_Data *data = elf_newdata(section);

	if (!data)
		memory_exhausted();
	data->d_buf = (void *)bytes.data;
	data->d_size = bytes.size;
	gelf_update_shdr(section, &(GElf_Shdr){ .sh_name = name, .sh_type = type, .sh_size = bytes.size });
	return elf_ndxscn(section);
}

static void describe_sections(Elf *image, const struct dwarf_sections *sections)
{
	GElf_Ehdr header = { .e_type = ET_EXEC, .e_machine = sections->file->header.e_machine };

	memcpy(header.e_ident, sections->file->header.e_ident, EI_NIDENT);
	if (!gelf_newehdr(image, header.e_ident[EI_CLASS]))
		memory_exhausted();
	header.e_shstrndx = add_section(image, SECTION_COUNT * sizeof *kinds, SHT_STRTAB,
					(struct span){ (const uint8_t *)kinds, sizeof kinds });
	for (enum section_id id = 0; id < SECTION_COUNT; id++)
		if (sections->all[id].bytes.size)
			add_section(image, id * sizeof *kinds, SHT_PROGBITS, sections->all[id].bytes);
	gelf_update_ehdr(image, &header);
}

struct dwarf_handle dwarf_handle_open(struct dwarf_sections *sections)
{
	struct dwarf_handle handle = { 0 };

	if (!sections->file)
		return handle;
	/* Nothing is written, or read: the descriptor tells libdw the folder in which .dwo files may lie. */
	int fd = open(sections->file->path, O_PATH | O_CLOEXEC);
	if (fd < 0)
		return handle;
	handle.image = elf_begin(fd, ELF_C_WRITE, NULL);
	if (handle.image) {
		describe_sections(handle.image, sections);
		handle.dwarf = dwarf_begin_elf(handle.image, DWARF_C_READ, NULL);
		elf_cntl(handle.image, ELF_C_FDDONE);
	}
	close(fd);
	return handle;
}

void dwarf_handle_close(struct dwarf_handle *handle)
{
	dwarf_end(handle->dwarf);
	elf_end(handle->image);
}
