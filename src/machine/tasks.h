/* The entries of the machine's tables, for the files that implement it. */
#pragma once

#include "machine/machine.h"

struct thread_name {
	uint32_t comm; /* for machine_comm() */
};

struct thread_entry {
	uint32_t tid, pid;
	uint32_t restarts; /* the machine's, when it was named */
	uint64_t ended_at; /* 0 while it runs */
	struct history names; /* of struct thread_name */
};

struct process_entry {
	uint32_t pid;
	struct history programs; /* of struct process */
};

/* Frees the machine's processes and all of its mappings. */
void machine_drop_mappings(struct machine *machine);
