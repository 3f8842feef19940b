/*
 * A look at a few samples before any is counted or shown. It notes some places in each binary that has no
 * build id, so that the file can be checked against them when it is opened, in every command alike.
 */
#pragma once

#include "machine/machine.h"
#include "perfdata/reading/stream.h"

/* Looks at about `budget` samples, from all of the chunks. The machine must be ready for them. */
void spot_check(struct machine *machine, const struct chunk *chunks, size_t count, size_t budget);
