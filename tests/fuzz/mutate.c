#include <fnmatch.h>

#include "binary/elf/file.h"
#include "fuzz.h"

enum { STRETCH = 48 };

/* Each that fits is as likely as any other, whatever its size. All of the file if none fits. */
static struct span choose_section(struct span all, const char *pattern, unsigned *seed)
{
	struct elf_file *file = elf_is_magic(all) ? elf_file_of_bytes("", all, NULL) : NULL;
	struct span chosen = all;
	int seen = 0;

	if (!file)
		return all;
	vec_for_each (section, &file->sections)
		if (section->bytes.size && fnmatch(pattern, section->name, FNM_EXTMATCH) == 0 &&
		    rand_r(seed) % ++seen == 0)
			chosen = section->bytes;
	elf_file_close(file);
	return chosen;
}

size_t mutate_section(uint8_t *data, size_t size, const char *sections, unsigned seed)
{
	struct span section = choose_section((struct span){ data, size }, sections, &seed);

	if (!section.size)
		return size;
	size_t start = (size_t)rand_r(&seed) % section.size, length = 1 + (size_t)rand_r(&seed) % STRETCH;
	length = MIN(length, section.size - start);
	LLVMFuzzerMutate(data + (section.data - data) + start, length, length);
	return size;
}
