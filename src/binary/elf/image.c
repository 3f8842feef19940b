#include "binary/elf/image.h"

#include <elf.h>

#include "base/reader.h"

/* The file has its header, the section headers, their names and their bytes, in that order. */
enum { SECTION_OF_NAMES = 1, OWN_SECTIONS, ALIGNMENT = 8 };

/* A letter of `sizes` says how many bytes each value takes; "w" stands for a word of the file's class. */
static void add_fields(struct buffer *out, struct binary_format format, const char *sizes,
		       const uint64_t *values)
{
	for (; *sizes; sizes++, values++) {
		unsigned size = *sizes != 'w' ? *sizes - '0' : format.is_64_bit ? 8 : 4;

		store_uint(buffer_room(out, size), size, *values, format.big_endian);
		out->size += size;
	}
}

static void add_section_header(struct buffer *out, struct binary_format format, Elf64_Shdr header)
{
	add_fields(out, format, "44wwww44ww",
		   (uint64_t[]){ header.sh_name, header.sh_type, header.sh_flags, header.sh_addr,
				 header.sh_offset, header.sh_size, 0, 0, 1, 0 });
}

void elf_image_write(struct buffer *out, struct binary_format format, const struct image_section *sections,
		     size_t count)
{
	size_t start = format.is_64_bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
	size_t each = format.is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	size_t total = OWN_SECTIONS + count, names_at = start + total * each, names_size = 1;
	bool is_many = total >= SHN_LORESERVE; /* the number then goes into the first section header */

	for (size_t i = 0; i < count; i++)
		names_size += strlen(sections[i].name) + 1;
	out->size = 0;
	buffer_text(out, ELFMAG);
	add_fields(out, format, "11118",
		   (uint64_t[]){ format.is_64_bit ? ELFCLASS64 : ELFCLASS32,
				 format.big_endian ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT, 0, 0 });
	add_fields(out, format, "224www4222222",
		   (uint64_t[]){ ET_EXEC, format.machine, EV_CURRENT, 0, 0, start, 0, start, 0, 0, each,
				 is_many ? 0 : total, SECTION_OF_NAMES });
	add_section_header(out, format, (Elf64_Shdr){ .sh_size = is_many ? total : 0 });
	add_section_header(out, format,
			   (Elf64_Shdr){ 0, SHT_STRTAB, .sh_offset = names_at, .sh_size = names_size });

	size_t first_at = align_up(names_at + names_size, ALIGNMENT);
	for (size_t i = 0, name = 1, at = first_at; i < count; i++) {
		add_section_header(out, format,
				   (Elf64_Shdr){ name, SHT_PROGBITS, sections[i].flags, sections[i].address,
						 at, .sh_size = sections[i].bytes.size });
		name += strlen(sections[i].name) + 1;
		at += sections[i].bytes.size;
	}
	buffer_char(out, '\0');
	for (size_t i = 0; i < count; i++)
		buffer_add(out, sections[i].name, strlen(sections[i].name) + 1);
	buffer_repeat(out, 0, (ptrdiff_t)(first_at - out->size));
	for (size_t i = 0; i < count; i++)
		buffer_add(out, sections[i].bytes.data, sections[i].bytes.size);
}
