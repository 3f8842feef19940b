/* The function that is being typed, with what every stage of the analysis reads of it. */
#pragma once

#include "code/flow/order.h"
#include "debuginfo/types/reader.h"

struct typed_function {
	const struct function *function;
	const struct graph *graph;
	const struct isa *isa;
	struct binary *binary;
	struct type_reader *reader;
	struct arena *arena;
	struct block_order order;
	struct function_debug debug;
};
