/* RISC-V. A compressed instruction is described as the full one that it stands for. */
#pragma once

#include "isa/decoding/patterns.h"

enum { RISCV_RA = 1, RISCV_SP, RISCV_GP, RISCV_TP, RISCV_T0, RISCV_S0 = 8, RISCV_A0 = 10, RISCV_F0 = 32 };

/* 0, which is no instruction, for one that is not known. */
uint32_t riscv_expand(uint16_t word, bool is_64_bit);
