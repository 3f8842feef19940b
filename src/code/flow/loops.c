/*
 * One depth-first walk, after Wei, Mao, Zou and Chen, "A New Algorithm for Identifying Loops in
 * Decompilation". An edge to a block on the current path makes that block a header. Each block keeps its
 * innermost header, and the headers above it form a chain in the order of the path.
 */
#include "code/flow/loops.h"

/* Chains are short in compiled code. The budget bounds the time for any other. */
enum { STEPS_PER_BLOCK = 256, SPARE_STEPS = 1 << 24 };

struct visit {
	uint32_t header; /* the innermost, other than itself */
	uint32_t short_cut; /* once off the path: a header above it, with none on the path between them */
	uint32_t depth; /* on the current path, from 1; 0 if not on it */
	uint32_t next_successor;
	bool is_seen, is_header;
};

struct walk {
	const struct graph *graph;
	struct visit *visits;
	uint32_t *path, *preorder;
	uint32_t seen;
	int64_t budget;
};

/* Weaves `header` and its chain into the chain of `block`. */
static void add_header(struct walk *walk, uint32_t block, uint32_t header)
{
	while (header != NO_INDEX && block != header && walk->budget-- > 0) {
		uint32_t inner = walk->visits[block].header;

		if (inner == header)
			return;
		if (inner == NO_INDEX || walk->visits[inner].depth < walk->visits[header].depth) {
			walk->visits[block].header = header;
			block = header;
			header = inner;
		} else {
			block = inner;
		}
	}
}

static void meet_again(struct walk *walk, uint32_t from, uint32_t to)
{
	if (walk->visits[to].depth)
		walk->visits[to].is_header = true;
	uint32_t header = to;
	while (header != NO_INDEX && !walk->visits[header].depth) {
		if (walk->budget-- <= 0)
			return;
		header = walk->visits[header].short_cut;
	}
	walk->visits[to].short_cut = header;
	add_header(walk, from, header);
}

static void enter(struct walk *walk, uint32_t block, uint32_t depth)
{
	walk->visits[block] = (struct visit){ .header = NO_INDEX, .depth = depth, .is_seen = true };
	walk->path[depth - 1] = block;
	walk->preorder[walk->seen++] = block;
}

static void walk_from(struct walk *walk, uint32_t root)
{
	uint32_t depth = 1;

	enter(walk, root, depth);
	while (depth) {
		uint32_t at = walk->path[depth - 1];
		const struct block *block = &walk->graph->blocks[at];
		struct visit *visit = &walk->visits[at];

		if (visit->next_successor == block->successor_count) {
			visit->depth = 0;
			visit->short_cut = visit->header;
			if (--depth)
				add_header(walk, walk->path[depth - 1], visit->header);
			continue;
		}
		uint32_t to = block->successors[visit->next_successor++];
		if (walk->visits[to].is_seen)
			meet_again(walk, at, to);
		else
			enter(walk, to, ++depth);
	}
}

void loops_find(struct graph *graph, struct arena *arena)
{
	uint32_t count = graph->block_count, headers = 0;
	struct walk walk = {
		.graph = graph,
		.visits = arena_array(arena, struct visit, count),
		.path = arena_array(arena, uint32_t, count),
		.preorder = arena_array(arena, uint32_t, count),
		.budget = (int64_t)count * STEPS_PER_BLOCK + SPARE_STEPS,
	};

	for (uint32_t i = 0; i < count; i++)
		if (!walk.visits[i].is_seen)
			walk_from(&walk, i);
	for (uint32_t i = 0; i < count; i++)
		headers += walk.visits[i].is_header;

	graph->loops = arena_array(arena, struct loop, headers);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t at = walk.preorder[i], header = walk.visits[at].header;
		uint32_t outer = header == NO_INDEX ? NO_INDEX : graph->blocks[header].loop;

		graph->blocks[at].loop = walk.visits[at].is_header ? graph->loop_count : outer;
		if (walk.visits[at].is_header)
			graph->loops[graph->loop_count++] =
				(struct loop){ at, outer,
					       outer == NO_INDEX ? 1 : graph->loops[outer].depth + 1 };
	}
}
