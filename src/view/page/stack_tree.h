/* The call chains of a report as one tree of places, from which flame graphs and listings can be summed. */
#pragma once

#include "view/report/report.h"

struct stack_tree {
	struct chain_end {
		uint32_t place; /* its own */
		uint32_t callers; /* a node, or NO_INDEX if no chain was recorded */
	} * chains;
	struct table
		nodes; /* of struct stack_node. The first is the root, and the others follow their parents */
	struct table places; /* of struct stack_place */
	struct table frames; /* of struct stack_frame */
	VEC(uint32_t) frames_of_places;
};

struct stack_node {
	uint32_t parent, place;
};

struct stack_place {
	struct stack_place_key {
		const struct code_location *innermost; /* of its frames */
		uint64_t event;
	} key;
	uint32_t first_frame, frame_count; /* in `frames_of_places`, the outermost first */
};

/* A function as a call graph names it, inlined or not. */
struct stack_frame {
	struct key_value value;
	const struct code_location *location;
};

/* The report keeps occurrences, and so has a chain for each hit. */
void stack_tree_build(struct stack_tree *tree, struct report *report);
void stack_tree_deinit(struct stack_tree *tree);
