#include "isa/isa.h"

#include <fnmatch.h>

#include "base/memory.h"
#include "isa/architectures.h"

static const struct known_isa decoded_isas[] = {
	{ &isa_x86_64, "@(x86_64|amd64)" },
	{ &isa_x32, "x32" },
	{ &isa_i386, "@(i[3-6]86|x86)" },
	{ &isa_arm64, "@(aarch64|arm64)" },
	{ &isa_arm64_big, "aarch64_be" },
	{ &isa_arm_big, "arm*b" },
	{ &isa_arm, "arm*" },
	{ &isa_ppc64le, "@(ppc|powerpc)64le" },
	{ &isa_ppc64, "@(ppc|powerpc)64" },
	{ &isa_ppc, "@(ppc|powerpc)" },
	{ &isa_s390x, "s390x" },
	{ &isa_s390, "s390" },
	{ &isa_riscv64, "riscv64" },
	{ &isa_riscv32, "riscv32" },
};

static const struct known_isa *next_known(const struct known_isa *known)
{
	return known == &decoded_isas[ARRAY_SIZE(decoded_isas) - 1] ? plain_isas : known + 1;
}

const struct isa *isa_for_elf(uint16_t machine, bool is_64_bit, bool big_endian)
{
	for (const struct known_isa *known = decoded_isas; known->isa; known = next_known(known)) {
		const struct isa *isa = known->isa;

		if (isa->elf_machine == machine && (isa->pointer_size == 8) == is_64_bit &&
		    isa->big_endian == big_endian)
			return isa;
	}
	return NULL;
}

const struct isa *isa_for_name(const char *machine)
{
	for (const struct known_isa *known = decoded_isas; machine && known->isa; known = next_known(known))
		if (UNLESS_EXHAUSTED(fnmatch(known->machines, machine, FNM_EXTMATCH) == 0))
			return known->isa;
	return NULL;
}
