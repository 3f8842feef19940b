#include "isa/isa.h"

#include <fnmatch.h>

#include "isa/architectures.h"

static const struct {
	const struct isa *isa;
	const char *machines; /* a pattern for what `uname -m` prints */
} known[] = {
	{ &isa_x86_64, "@(x86_64|amd64)" },
	{ &isa_x32, "x32" },
	{ &isa_i386, "@(i[3-6]86|x86)" },
};

const struct isa *isa_for_elf(uint16_t machine, bool is_64_bit, bool big_endian)
{
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		const struct isa *isa = known[i].isa;

		if (isa->elf_machine == machine && (isa->pointer_size == 8) == is_64_bit &&
		    isa->big_endian == big_endian)
			return isa;
	}
	return NULL;
}

const struct isa *isa_for_name(const char *machine)
{
	for (size_t i = 0; machine && i < ARRAY_SIZE(known); i++)
		if (fnmatch(known[i].machines, machine, FNM_EXTMATCH) == 0)
			return known[i].isa;
	return NULL;
}
