/*
 * What every question about a function's code starts from: its instructions, and the graph of its blocks and
 * loops. A model never changes, so threads may share it. Nothing else decodes a whole function.
 */
#pragma once

#include "code/flow/graph.h"

struct code_store;

struct function_model {
	struct function function;
	struct graph graph;
};

/*
 * The model of the function that `symbol` is a part of; NULL if there is no symbol, or no code that can be
 * decoded. A store that `keeps_functions` makes each once, and has it for as long as it is open. Otherwise,
 * and past KEPT_CODE_SIZE, it lies in `scratch`.
 */
const struct function_model *code_function(const struct code_store *code, struct image *image,
					   const struct symbol *symbol, struct arena *scratch);

/* In bytes of code, for each binary. A model takes some forty times the size of its code. */
enum { KEPT_CODE_SIZE = 4 << 20 };
