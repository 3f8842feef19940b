/* The binaries of a recording with their build ids, for `buildid-list`. No binary is opened. */
#pragma once

#include "samples/source.h"

struct build_ids {
	VEC(struct recorded_build_id) list; /* by path; an id may be missing */
};

/* Those that the header lists. The paths are good as long as it is. */
void build_ids_listed(struct build_ids *ids, const struct header *header);

/* Reads the source, and finds those that a sample or its call chain lies in. */
MUST_USE struct error *build_ids_sampled(struct build_ids *ids, struct sample_source *source);
