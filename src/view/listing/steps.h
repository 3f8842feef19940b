/* The steps of listing_decode() that have files of their own. */
#pragma once

#include "view/listing/listing.h"

/* references.c: names the addresses in the operands. */
void listing_add_data_names(struct listing *listing, struct typing *typing, unsigned worker,
			    struct arena *arena);
void listing_add_references(struct listing *listing, struct arena *arena);

/* source_tree.c: gives each line its place in the tree of source lines and inlined calls. */
void listing_add_sources(struct listing *listing, struct arena *arena);

/* loop_lines.c: finds each loop's line, by those places if there are any. */
void listing_add_loop_lines(struct listing *listing, struct arena *arena);
