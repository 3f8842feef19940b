/* The sampled functions that a user means by some names. */
#pragma once

#include "code/locations.h"
#include "view/listing/lister.h"

/* `only_inlined` is the name as typed, if the function is meant for a copy of that one in it; else NULL. */
typedef void named_visitor(void *context, const struct sampled_function *sampled, const char *only_inlined);

/*
 * A function may be visited more than once. Fails if a name fits none that can be listed, and offers the
 * nearest. `locations` is empty, and gets the sampled places with their frames if a name needs them.
 */
MUST_USE struct error *named_functions_visit(struct lister *lister, struct code_locations *locations,
					     const char *const *names, size_t name_count,
					     named_visitor *visit, void *context);
