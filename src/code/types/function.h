/* The function that is being typed, with what every stage of the analysis reads of it. */
#pragma once

#include "base/reader.h"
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

/* The pointer-sized word that the binary's file has at an address; 0 if there is none. */
static inline uint64_t pointer_in_binary(const struct typed_function *subject, uint64_t address)
{
	struct reader in = reader_of(binary_bytes(subject->binary, address), subject->isa->big_endian);

	return reader_uint(&in, subject->isa->pointer_size);
}
