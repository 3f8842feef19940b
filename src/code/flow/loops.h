/* The loops of a graph, irreducible ones too. Part of graph_build(). */
#pragma once

#include "code/flow/graph.h"

/* Fills the graph's list of loops and each block's `loop`. */
void loops_find(struct graph *graph, struct arena *arena);
