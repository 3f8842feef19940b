/* Gives each line of a listing its place in the tree of source lines and inlined calls. */
#pragma once

#include "view/listing/listing.h"

void listing_add_sources(struct listing *listing, struct arena *arena);
