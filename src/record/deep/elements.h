/* The instructions that go over many elements in memory: string operations and gathers. */
#pragma once

#include "isa/x86/ahead/plan.h"
#include "record/deep/shadow.h"

/* Where one of them began. */
struct element_access {
	uint64_t addresses[2]; /* the destination first */
	unsigned count;
	uint64_t bytes; /* that a string operation went over */
};

/* These leave the registers as they were if the memory refuses. */
bool elements_run_string(const struct x86_plan *plan, struct x86_registers *registers, struct shadow *memory,
			 struct element_access *access);
bool elements_run_gather(const struct x86_plan *plan, struct x86_registers *registers, struct shadow *memory,
			 struct element_access *access);
