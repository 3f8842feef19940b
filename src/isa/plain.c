/* The rest of Linux's architectures. Their code is cut into words, and a back end gives each its text. */
#include "base/elf_numbers.h"
#include "isa/architectures.h"
#include "isa/decoding/patterns.h"

const uint8_t isa_no_registers[] = { REG_NONE };

static int perf_register(UNUSED uint8_t reg)
{
	return -1;
}

static uint8_t register_from_dwarf(UNUSED unsigned number)
{
	return REG_OTHER;
}

static const struct pattern_list *const no_patterns[] = { NULL };

static void decode(const struct isa *isa, struct span code, uint64_t address, struct insn *insn)
{
	if (insn_begin_within(insn, isa, code, address, isa->alignment))
		insn_opaque(insn, isa);
}

enum { LITTLE, BIG };

#define PLAIN(name_, machine, word, unit, order, ...) \
	&(const struct isa) \
	{ \
		ISA_WITHOUT_TYPES, \
			.stack_pointer = REG_NONE, .frame_pointer = REG_NONE, .link_register = REG_NONE, \
			.patterns = no_patterns, .register_from_dwarf = register_from_dwarf, \
			.perf_register = perf_register, .name = name_, .elf_machine = machine, \
			.pointer_size = word, .alignment = unit, .big_endian = order, .decode = decode, \
			.mnemonic_name = patterns_name, \
			.spelling = \
				&(const struct isa_syntax){ .big_endian = order, .triple = __VA_ARGS__ }, \
	}

#define MIPS(bits) \
	.llvm_target = "Mips", .llvm_cpu = "mips" #bits "r5", .objdump_machine = "mips:isa" #bits "r5", \
	.capstone = CAPSTONE_MIPS, .capstone_mode = CAPSTONE_##bits##_BIT

/* Not by LLVM, whose older versions crash on some words. */
#define SPARC \
	"sparc64-linux-gnu", .objdump_machine = "sparc:v9b", .capstone = CAPSTONE_SPARC, \
			     .capstone_mode = CAPSTONE_SPARC_V9

const struct known_isa plain_isas[] = {
	{ PLAIN("mips64el", EM_MIPS, 8, 4, LITTLE, "mips64el-linux-gnuabi64", MIPS(64)), "mips64el" },
	{ PLAIN("mips64", EM_MIPS, 8, 4, BIG, "mips64-linux-gnuabi64", MIPS(64)), "mips64" },
	{ PLAIN("mipsel", EM_MIPS, 4, 4, LITTLE, "mipsel-linux-gnu", MIPS(32)), "mipsel" },
	{ PLAIN("mips", EM_MIPS, 4, 4, BIG, "mips-linux-gnu", MIPS(32)), "mips" },
	{ PLAIN("loongarch64", EM_LOONGARCH, 8, 4, LITTLE, "loongarch64-linux-gnu",
		.llvm_target = "LoongArch", .llvm_features = "+d"),
	  "loongarch64" },
	{ PLAIN("sparc64", EM_SPARCV9, 8, 4, BIG, SPARC), "sparc64" },
	{ PLAIN("sparc", EM_SPARC, 4, 4, BIG, SPARC), "sparc" },
	{ PLAIN("sparc", EM_SPARC32PLUS, 4, 4, BIG, SPARC), "sparc" },
	{ PLAIN("alpha", EM_ALPHA, 8, 4, LITTLE, "alpha-linux-gnu", .objdump_machine = "alpha:ev6"),
	  "alpha" },
	{ PLAIN("parisc", EM_PARISC, 4, 4, BIG, "hppa-linux-gnu", .objdump_machine = "hppa2.0"), "parisc*" },
	{ PLAIN("sh", EM_SH, 4, 2, LITTLE, "sh4-linux-gnu", .objdump_machine = "sh4a"), "sh*" },
	{ PLAIN("openrisc", EM_OPENRISC, 4, 4, BIG, "or1k-linux-gnu"), "openrisc" },
	{ PLAIN("microblaze", EM_MICROBLAZE, 4, 4, LITTLE, "microblazeel-linux-gnu"), "microblaze" },
	{ PLAIN("nios2", EM_ALTERA_NIOS2, 4, 4, LITTLE, "nios2-linux-gnu"), "nios2" },
	{ PLAIN("m68k", EM_68K, 4, 2, BIG, "m68k-linux-gnu", .capstone = CAPSTONE_M68K,
		.capstone_mode = CAPSTONE_68040, .length_unknown = true),
	  "m68k" },
	{ PLAIN("arc", EM_ARCV2, 4, 2, LITTLE, "arc-linux-gnu", .length_unknown = true), "arc" },
	{ PLAIN("csky", EM_CSKY, 4, 2, LITTLE, "csky-linux-gnuabiv2", .length_unknown = true), "csky" },
	{ PLAIN("xtensa", EM_XTENSA, 4, 1, LITTLE, "xtensa-linux-gnu", .length_unknown = true), "xtensa" },
	{ NULL, NULL },
};
