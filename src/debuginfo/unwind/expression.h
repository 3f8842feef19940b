/* The DWARF expressions that call frame information uses: PLT entries, signal frames, realigned stacks. */
#pragma once

#include <elfutils/libdw.h>

#include "debuginfo/unwind/thread_state.h"

struct cfi_expression {
	const Dwarf_Op *operations;
	size_t count;
};

/* What is left on top of the stack. False if that takes an unknown register, memory or operation. */
bool cfi_evaluate(struct cfi_expression expression, struct thread_state *state, uint64_t cfa,
		  uint64_t *value);
