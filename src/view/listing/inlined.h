/* Which code belongs to an inlined function that was asked for by name. */
#pragma once

#include "view/listing/listing.h"

/* Whether the frame, which may be NULL, lies in a copy of the function that answers to `name`. */
bool frame_is_within(const struct frame *frame, const char *name);

/* The same for each of a listing's lines. */
const bool *listing_lines_within(const struct listing *listing, const char *name, struct arena *arena);
