/* The entries of the machine's tables, for the files that implement it. */
#pragma once

#include "profile/machine.h"

struct thread_entry {
	uint32_t tid, pid;
	uint32_t restarts; /* the machine's, when it was named */
	uint64_t ended_at; /* 0 while it runs */
	struct thread_name *newest;
};

struct process_entry {
	uint32_t pid;
	struct process *newest;
};

/* Frees the machine's processes and all of its mappings. */
void machine_drop_mappings(struct machine *machine);
