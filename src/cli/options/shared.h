/* Tables of options for the commands that show source text or instructions. */
#pragma once

#include "cli/options/options.h"

/* Their settings are a struct source_search. */
extern const struct option source_options[];

/* Their settings are a struct disassembler_options. */
extern const struct option disassembler_options[];
