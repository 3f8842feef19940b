/* The tables that isa_for_elf() and isa_for_name() choose among. */
#pragma once

#include "isa/isa.h"

extern const struct isa isa_x86_64, isa_x32, isa_i386;
