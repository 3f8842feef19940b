/* The architectures' ELF conventions, for `struct binary_search`. */
#pragma once

#include "binary/elf/abi.h"

const struct elf_abi *isa_elf_abi(uint16_t machine);
