/*
 * An interpreter that ends each of its hundreds of cases with a computed goto has an edge from every one to
 * every other. Data flows just the same if all those jumps lead to one of them, and that alone leads to the
 * cases.
 */
#pragma once

#include "code/flow/graph.h"

/* Returns `graph`, or a copy whose last block is that one jump. Its loops are still those of the original. */
const struct graph *graph_factor_gotos(const struct graph *graph, uint32_t insn_count, struct arena *arena);
