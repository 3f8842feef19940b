/*
 * Where in a definition each member is written in a new order. As a rule the first takes the place of today's
 * first, and so on, so that all else stays as it is. But a member comes after the types and constants that it
 * uses, before a declaration that uses it, and never under a condition that is not its own.
 */
#pragma once

#include "view/layout/definition.h"

/*
 * For each of the type's members in `order`, the statement that it takes the place of, or the #endif that it
 * follows. They do not decrease. NULL if there is no such placement.
 */
const uint32_t *placement_find(const struct type_definition *definition, const uint32_t *order,
			       uint32_t count, struct arena *arena);
