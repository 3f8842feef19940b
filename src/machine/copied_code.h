/*
 * Programs move their code to huge pages by copying it into anonymous memory at the same address. A recording
 * shows that just as it shows a JIT compiler's memory where a closed library was, since nothing records
 * unmapping. These tell the two apart, and map the file again where its code is still what runs.
 */
#pragma once

#include "machine/machine.h"

/* Adds a mapping of anonymous code to the process. */
void map_anonymous_code(struct machine *machine, struct process *process, const struct mapping *anonymous,
			bool is_writable, uint64_t stamp);

/* Adds a mapping of a file's code. If the copying came before the recording, it may close a gap. */
void map_file_code(struct machine *machine, struct process *process, const struct mapping *file,
		   uint64_t stamp);
