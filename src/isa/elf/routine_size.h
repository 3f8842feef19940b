/* The size of a routine that was written in assembly, and whose symbol has none. */
#pragma once

#include "binary/binary.h"

/* As `routine_size` of struct elf_abi. Only the binary's format, bytes and marks are used. */
uint64_t routine_size(struct binary *binary, uint64_t address, uint64_t room);
