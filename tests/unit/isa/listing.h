/* objdump's listing of a library's code, line by line beside the bytes. */
#pragma once

#include <gelf.h>

#include "../unit.h"
#include "base/io/child.h"
#include "base/io/file.h"
#include "base/text.h"
#include "isa/isa.h"

struct listing {
	const struct isa *isa;
	struct mapped_file file;
	struct span code;
	uint64_t address;
	struct buffer output;
	char *rest;
};

struct listing_line {
	uint64_t address;
	struct span code; /* to the end of the section */
	char *text; /* up to any comment or symbol */
};

static inline void listing_find_code(struct listing *listing)
{
	GElf_Ehdr header;
	GElf_Shdr section = { 0 };

	elf_version(EV_CURRENT);
	Elf *elf = elf_memory((char *)listing->file.bytes.data, listing->file.bytes.size);
	assert_non_null(gelf_getehdr(elf, &header));
	listing->isa = isa_for_elf(header.e_machine, header.e_ident[EI_CLASS] == ELFCLASS64,
				   header.e_ident[EI_DATA] == ELFDATA2MSB);
	for (Elf_Scn *next = NULL; (next = elf_nextscn(elf, next)) && gelf_getshdr(next, &section);)
		if (text_equal(elf_strptr(elf, header.e_shstrndx, section.sh_name), ".text"))
			break;
	assert_true(span_slice(listing->file.bytes, section.sh_offset, section.sh_size, &listing->code));
	listing->address = section.sh_addr;
	elf_end(elf);
}

/* `style` is for objdump's -M; it may be NULL. */
static inline void listing_open(struct listing *listing, const char *path, const char *style)
{
	*listing = (struct listing){ 0 };
	struct error *error = mapped_file_open(&listing->file, path);
	if (!error)
		error = child_output((const char *[]){ "objdump", "-dz", "--no-show-raw-insn", "-j.text",
						       path, style ? "-M" : NULL, style, NULL },
				     &listing->output);
	if (error)
		fail_msg("%s; ./dev test installs what the tests need", error->message);
	listing_find_code(listing);
	buffer_string(&listing->output);
	listing->rest = listing->output.data;
}

static inline bool listing_next(struct listing *listing, struct listing_line *line)
{
	for (char *text, *end;
	     (text = listing->rest) &&
	     (end = memchr(text, '\n', (size_t)(listing->output.data + listing->output.size - text)));) {
		*end = '\0';
		listing->rest = end + 1;
		line->address = strtoull(text, &end, 16);
		if (end[0] != ':' || end[1] != '\t')
			continue;
		line->text = end + 2;
		for (end = line->text; *end; end++)
			if (*end == '<' || *end == '@' || (end[0] == '#' && end[1] == ' ') || *end == '/')
				break;
		while (end > line->text && (end[-1] == ' ' || end[-1] == '\t'))
			end--;
		*end = '\0';
		size_t offset = line->address - listing->address;
		line->code = (struct span){ listing->code.data + offset, listing->code.size - offset };
		return true;
	}
	return false;
}

static inline void listing_close(struct listing *listing)
{
	buffer_deinit(&listing->output);
	mapped_file_close(&listing->file);
}
