#include "debuginfo/unwind/tables.h"

#include "binary/debug_files.h"
#include "binary/elf/image.h"
#include "binary/jit/jitdump.h"
#include "debuginfo/internal.h"

void frame_tables_deinit(struct frame_tables *tables)
{
	dwarf_cfi_end(tables->of_code);
	elf_end(tables->code);
	dwarf_end(tables->debug);
	elf_end(tables->image);
	buffer_deinit(&tables->jit_image);
	buffer_deinit(&tables->debug_image);
}

static Dwarf_Frame *frame_at(Dwarf_CFI *table, uint64_t address)
{
	Dwarf_Frame *frame;

	return UNLESS_EXHAUSTED(dwarf_cfi_addrframe(table, address, &frame) == 0) ? frame : NULL;
}

/* libdw reads only ELF files, so it is given one that has just this section. */
static Elf *open_image(struct buffer *image, struct binary_format format, struct image_section section)
{
	elf_image_write(image, format, &section, 1);
	elf_version(EV_CURRENT);
	return UNLESS_EXHAUSTED(elf_memory(image->data, image->size));
}

/* Each generated function has a table of its own, which takes the place of the last one's. */
static void open_jit(struct frame_tables *tables, struct jit_frames frames)
{
	dwarf_cfi_end(tables->of_code);
	elf_end(tables->code);
	tables->code =
		open_image(&tables->jit_image, tables->format,
			   (struct image_section){ ".eh_frame", SHF_ALLOC, frames.address, frames.bytes });
	tables->of_code = UNLESS_EXHAUSTED(dwarf_getcfi_elf(tables->code));
}

Dwarf_Frame *frame_tables_of_code(struct frame_tables *tables, uint64_t address)
{
	const struct elf_file *code = binary_code_file(tables->binary);
	struct jit_frames logged = jitdump_frames_at(tables->binary, address);

	if (logged.bytes.size && tables->format.machine)
		open_jit(tables, logged);
	if (!tables->has_tried_code && code && code->header.e_type != ET_REL) {
		tables->code = UNLESS_EXHAUSTED(elf_memory((char *)code->bytes.data, code->bytes.size));
		tables->of_code = UNLESS_EXHAUSTED(dwarf_getcfi_elf(tables->code));
	}
	tables->has_tried_code = true;
	return frame_at(tables->of_code, address);
}

/* The section is inflated and relocated here. Given the real file, libdw would inflate all the others too. */
static void open_debug(struct frame_tables *tables, struct dwarf_sections *sections)
{
	struct span frames = dwarf_sections_get(sections, SECTION_FRAME);

	if (!frames.size)
		return;
	tables->image = open_image(&tables->debug_image, elf_file_format(sections->file),
				   (struct image_section){ ".debug_frame", .bytes = frames });
	tables->debug = UNLESS_EXHAUSTED(dwarf_begin_elf(tables->image, DWARF_C_READ, NULL));
	if (tables->debug)
		dwarf_new_oom_handler(tables->debug, memory_exhausted);
}

Dwarf_Frame *frame_tables_of_debug(struct frame_tables *tables, struct debuginfo *debuginfo, uint64_t address)
{
	if (!tables->has_tried_debug && debuginfo) {
		open_debug(tables, &debuginfo->own.sections);
		tables->has_tried_debug = true;
	}
	return frame_at(dwarf_getcfi(tables->debug), address);
}
