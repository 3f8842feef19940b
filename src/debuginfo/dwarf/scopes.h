/*
 * The DIEs that a DIE lies in. None has a link to its parent, so they are found from the unit's root down.
 * Each scope on the way is walked once, and its children are remembered. One thread uses a finder.
 */
#pragma once

#include "debuginfo/dwarf/die.h"

/* A zeroed one is ready. */
struct scope_finder {
	struct table known;
};

void scope_finder_deinit(struct scope_finder *finder);

/* Replaces `scope` by its child that `die` lies inside. False if `die` is itself a child, or is not there. */
bool scope_step_towards(struct scope_finder *finder, struct die *scope, const struct die *die);

/* As C++ would name it; NULL if it has no name. */
const char *scope_name(const struct die *scope);
