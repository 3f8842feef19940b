/* The instructions that may have put the values into the registers that one instruction reads. */
#pragma once

#include "code/flow/graph.h"

/*
 * Fills `fed`, which has an entry for each instruction, with the registers that it may supply to `insn` along
 * any path; a call supplies all that it may change. The stack pointer is left out.
 */
void feeders_find(const struct function *function, const struct graph *graph, uint32_t insn, uint64_t *fed);
