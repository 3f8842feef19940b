/*
 * An ELF file: its headers, symbols, relocations, PLT, unwinding and exception tables, and compressed parts.
 */
#include "binary/debug_files.h"
#include "binary/elf/contents.h"
#include "fuzz.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, UNUSED size_t room, unsigned seed)
{
	/* No section has the second name, which leaves the whole file, headers and all. */
	return mutate_section(data, size, seed % 2 ? "!(.debug_*)" : "/", seed);
}

static void read_debug_sections(const struct elf_file *file)
{
	vec_for_each (section, &file->sections) {
		size_t size = elf_contents_size(file, section);

		if (size && strstr(section->name, "debug_")) {
			uint8_t *contents = xmalloc(size);

			elf_contents_read(file, section, contents);
			free(contents);
		}
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct specimen specimen;

	specimen_of_elf(&specimen, (struct span){ data, size });
	survey_binary(specimen.image.binary);
	const struct elf_file *file = binary_dwarf_file(specimen.image.binary);
	if (file)
		read_debug_sections(file);
	specimen_deinit(&specimen);
	return 0;
}
