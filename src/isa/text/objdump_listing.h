/*
 * Reads what objdump prints. A section's first line is "ADDRESS <NAME>:", in any language, where the name is
 * the index of a run; an instruction's is "ADDRESS: TEXT".
 */
#pragma once

#include "isa/text/backend.h"

/* Offers each line to its run. `listing` is cut into pieces. */
void objdump_read_listing(char *listing, const struct text_job *job);
