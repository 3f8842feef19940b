#include "isa/elf/abi.h"

#include "base/elf_numbers.h"
#include "isa/elf/plt_entries.h"
#include "isa/elf/routine_size.h"

/* Not in the headers of older C libraries. */
enum {
	LOONGARCH_RELATIVE = 3,
	LOONGARCH_JUMP_SLOT = 5,
	LOONGARCH_THREAD_OFFSET = 11,
	LOONGARCH_INDIRECT = 12
};

static uint8_t ppc64_entry_offset(uint8_t st_other)
{
	return PPC64_LOCAL_ENTRY_OFFSET(st_other);
}

static const struct relocation_rule x86_64_rules[] = {
	{ R_X86_64_64, RELOCATE_SET, .size = 8 },	  { R_X86_64_32, RELOCATE_SET, .size = 4 },
	{ R_X86_64_32S, RELOCATE_SET, .size = 4 },	  { R_X86_64_PC32, RELOCATE_DISTANCE, .size = 4 },
	{ R_X86_64_PLT32, RELOCATE_DISTANCE, .size = 4 }, { 0 },
};

static const struct relocation_rule i386_rules[] = {
	{ R_386_32, RELOCATE_SET, .size = 4 },
	{ R_386_PC32, RELOCATE_DISTANCE, .size = 4 },
	{ R_386_PLT32, RELOCATE_DISTANCE, .size = 4 },
	{ 0 },
};

static const struct relocation_rule arm64_rules[] = {
	{ R_AARCH64_ABS64, RELOCATE_SET, .size = 8 },
	{ R_AARCH64_ABS32, RELOCATE_SET, .size = 4 },
	{ R_AARCH64_CALL26, RELOCATE_DISTANCE, .size = 4, .shift = 2, .mask = 0x3ffffff },
	{ R_AARCH64_JUMP26, RELOCATE_DISTANCE, .size = 4, .shift = 2, .mask = 0x3ffffff },
	{ 0 },
};

static const struct relocation_rule arm_rules[] = {
	{ R_ARM_ABS32, RELOCATE_SET, .size = 4 },
	{ 0 },
};

static const struct relocation_rule ppc64_rules[] = {
	{ R_PPC64_ADDR64, RELOCATE_SET, .size = 8 },
	{ R_PPC64_ADDR32, RELOCATE_SET, .size = 4 },
	{ R_PPC64_REL24, RELOCATE_DISTANCE, .size = 4, .mask = 0x3fffffc },
	{ 0 },
};

static const struct relocation_rule s390_rules[] = {
	{ R_390_64, RELOCATE_SET, .size = 8 },
	{ R_390_32, RELOCATE_SET, .size = 4 },
	{ R_390_PC32DBL, RELOCATE_DISTANCE, .size = 4, .shift = 1 },
	{ R_390_PLT32DBL, RELOCATE_DISTANCE, .size = 4, .shift = 1 },
	{ 0 },
};

/* The linker may still shrink code here, so even the length of a line is a difference of two symbols. */
static const struct relocation_rule riscv_rules[] = {
	{ R_RISCV_64, RELOCATE_SET, .size = 8 },
	{ R_RISCV_32, RELOCATE_SET, .size = 4 },
	{ R_RISCV_ADD8, RELOCATE_ADD, .size = 1 },
	{ R_RISCV_ADD16, RELOCATE_ADD, .size = 2 },
	{ R_RISCV_ADD32, RELOCATE_ADD, .size = 4 },
	{ R_RISCV_ADD64, RELOCATE_ADD, .size = 8 },
	{ R_RISCV_SUB8, RELOCATE_SUBTRACT, .size = 1 },
	{ R_RISCV_SUB16, RELOCATE_SUBTRACT, .size = 2 },
	{ R_RISCV_SUB32, RELOCATE_SUBTRACT, .size = 4 },
	{ R_RISCV_SUB64, RELOCATE_SUBTRACT, .size = 8 },
	{ 0 },
};

static const struct elf_abi abis[] = {
	{ R_X86_64_RELATIVE, R_X86_64_IRELATIVE, R_X86_64_JUMP_SLOT, R_X86_64_TPOFF64, .machine = EM_X86_64,
	  .is_64_bit = true, .rules = x86_64_rules, .plt_entry = x86_64_plt_entry, .plt_alignment = 8,
	  .routine_size = routine_size },
	{ R_386_RELATIVE, R_386_IRELATIVE, R_386_JMP_SLOT, R_386_TLS_TPOFF, .machine = EM_386,
	  .rules = i386_rules, .plt_entry = i386_plt_entry, .plt_alignment = 8,
	  .routine_size = routine_size },
	{ R_AARCH64_RELATIVE, R_AARCH64_IRELATIVE, R_AARCH64_JUMP_SLOT, R_AARCH64_TLS_TPREL,
	  .machine = EM_AARCH64, .is_64_bit = true, .rules = arm64_rules, .plt_entry = arm64_plt_entry,
	  .plt_alignment = 4, .routine_size = routine_size, .has_mapping_symbols = true },
	{ R_ARM_RELATIVE, R_ARM_IRELATIVE, R_ARM_JUMP_SLOT, R_ARM_TLS_TPOFF32, .machine = EM_ARM,
	  .rules = arm_rules, .plt_entry = arm_plt_entry, .plt_alignment = 4, .routine_size = routine_size,
	  .has_mapping_symbols = true, .odd_means_compact = true },
	{ R_PPC64_RELATIVE, R_PPC64_IRELATIVE, R_PPC64_JMP_SLOT, R_PPC64_TPREL64, .machine = EM_PPC64,
	  .is_64_bit = true, .rules = ppc64_rules, .entry_offset = ppc64_entry_offset,
	  .plt_entry = ppc64_plt_entry, .plt_alignment = 4, .has_plt_in_text = true, .got_bias = 0x8000,
	  .routine_size = routine_size },
	{ R_390_RELATIVE, R_390_IRELATIVE, R_390_JMP_SLOT, R_390_TLS_TPOFF, .machine = EM_S390,
	  .is_64_bit = true, .rules = s390_rules, .plt_entry = s390_plt_entry, .plt_alignment = 4,
	  .routine_size = routine_size },
	{ R_RISCV_RELATIVE, R_RISCV_IRELATIVE, R_RISCV_JUMP_SLOT, R_RISCV_TLS_TPREL64, .machine = EM_RISCV,
	  .is_64_bit = true, .rules = riscv_rules, .plt_entry = riscv_plt_entry, .plt_alignment = 4,
	  .routine_size = routine_size, .has_mapping_symbols = true },
	{ LOONGARCH_RELATIVE, LOONGARCH_INDIRECT, LOONGARCH_JUMP_SLOT, LOONGARCH_THREAD_OFFSET,
	  .machine = EM_LOONGARCH, .is_64_bit = true, .plt_entry = loongarch_plt_entry, .plt_alignment = 4 },
};

const struct elf_abi *isa_elf_abi(uint16_t machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(abis); i++)
		if (abis[i].machine == machine)
			return &abis[i];
	return NULL;
}
