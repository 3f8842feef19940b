/* The PLT entries that GNU ld, gold, lld and mold write. Each of these is a `plt_entry` of struct elf_abi. */
#pragma once

#include "binary/elf/abi.h"

size_t x86_64_plt_entry(struct plt_site site, uint64_t *slot);
size_t i386_plt_entry(struct plt_site site, uint64_t *slot);
size_t arm64_plt_entry(struct plt_site site, uint64_t *slot);
size_t arm_plt_entry(struct plt_site site, uint64_t *slot);
size_t ppc64_plt_entry(struct plt_site site, uint64_t *slot);
size_t s390_plt_entry(struct plt_site site, uint64_t *slot);
size_t riscv_plt_entry(struct plt_site site, uint64_t *slot);
size_t loongarch_plt_entry(struct plt_site site, uint64_t *slot);
