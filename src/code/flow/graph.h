/*
 * A function's control-flow graph, with its jump tables, landing pads and loops. A call ends a block only if
 * it can throw to a landing pad or never returns. Padding that nothing reaches is a block with no edges.
 */
#pragma once

#include "code/flow/function.h"

struct block {
	uint32_t first, count; /* its instructions */
	const uint32_t *successors, *predecessors; /* blocks */
	uint32_t successor_count, predecessor_count;
	uint32_t loop; /* the innermost that it is in, or NO_INDEX */
	bool is_landing_pad;
};

struct jump_table {
	uint64_t jump; /* the instruction; the key for searching */
	struct range addresses; /* of the table itself */
	const uint32_t *targets; /* an instruction for each entry; NO_INDEX if it leaves the function */
	uint32_t count;
};

/* All the cycles through one header. */
struct loop {
	uint32_t header; /* a block */
	uint32_t parent; /* a loop that comes earlier in the list, or NO_INDEX */
	uint32_t depth; /* 1 for an outermost loop */
};

struct graph {
	struct block *blocks; /* in the order of their instructions; the first is the entry */
	uint32_t block_count;
	uint32_t *block_of; /* for each instruction */
	struct jump_table *tables; /* in the order of their jumps */
	uint32_t table_count;
	struct loop *loops;
	uint32_t loop_count;
};

/* Everything is allocated in `arena`. Time and memory are about in proportion to the function's size. */
void graph_build(struct graph *graph, const struct function *function, struct arena *arena);

static inline uint32_t block_last(const struct block *block)
{
	return block->first + block->count - 1;
}

static inline const struct block *graph_block_at(const struct graph *graph, uint32_t insn)
{
	return &graph->blocks[graph->block_of[insn]];
}

/* The table that the instruction jumps through, or NULL. */
const struct jump_table *graph_table_of(const struct graph *graph, uint32_t jump);

/* Sets every block's predecessors anew, from the successors. */
void graph_find_predecessors(struct graph *graph, struct arena *arena);
