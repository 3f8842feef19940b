/* Standard input for a command that is run several times, so that every run gets the same. */
#pragma once

#include <sys/types.h>

#include "base/warnings.h"

struct repeated_input {
	int stream; /* for the command: CHILD_INHERIT, or /dev/null in place of a pipe or a terminal */
	off_t start; /* of a file; negative for anything else */
	struct warnings *warnings; /* until a pipe has been warned of */
};

/* `null` is an open /dev/null. */
struct repeated_input repeated_input_of(int null, bool keeps_terminal, struct warnings *warnings);

/* Before each run. It warns once a pipe has something to read. */
void repeated_input_rewind(struct repeated_input *input);
