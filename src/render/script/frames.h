/* What places.c does for frames.c. */
#pragma once

#include "render/script/printer.h"

/* The lines for one address of a chain. Returns whether --stop-bt ends the chain among them. */
bool print_frames_at(struct printer *printer, uint64_t address, struct code_address ip, bool with_inlined);
