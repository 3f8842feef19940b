/*
 * Finds the tables behind indirect jumps. The jump's target is traced backwards until it reads "a constant
 * plus an entry of the table at a constant address", which covers absolute, relative and scaled tables alike.
 * The length comes from the comparison that guards the jump, or else from where the entries stop making
 * sense. Part of graph_build().
 */
#pragma once

#include "code/flow/graph.h"

/* Fills the graph's list of tables anew, as far as the edges that it has now allow. */
void jump_tables_find(struct graph *graph, const struct function *function, struct arena *arena);
