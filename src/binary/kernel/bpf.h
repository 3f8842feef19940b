/* The BPF programs that a recording's header describes. */
#pragma once

#include "base/arena.h"
#include "base/reader.h"

struct bpf_function {
	uint32_t program, index; /* the program's id, and this function's place in it */
	const char *name; /* as kallsyms has it */
	uint64_t address;
	uint32_t size;
	bool is_alone; /* in its program */
};

/* From the sections BPF_PROG_INFO and BPF_BTF. Returns their number. */
size_t bpf_list_functions(struct reader programs, struct reader types, struct bpf_function **functions,
			  struct arena *arena);
