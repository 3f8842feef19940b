/* Picks single samples. The choice is the same for any number of threads. */
#pragma once

#include "profile/picked.h"
#include "samples/source.h"

/* Reads the source to its end. Deinitialise `picked` whether or not this fails. */
MUST_USE struct error *pick_samples(struct picked_samples *picked, struct sample_source *source,
				    const struct sample_wish *wish);
