/* Names for the addresses in a listing's operands. */
#pragma once

#include "view/listing/listing.h"

void listing_add_references(struct listing *listing, struct arena *arena);
