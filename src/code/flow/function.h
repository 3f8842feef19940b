/* A function with its cold parts, as an array of instructions. Ask code_function() for one. */
#pragma once

#include "code/image.h"

/* Stands where the index of an instruction, a block or a loop would, if there is none. */
#define NO_INDEX UINT32_MAX

/* Generated code comes to a few MiB. Each byte of a part may take a struct insn. */
enum { FUNCTION_MAX_PARTS = 16, FUNCTION_MAX_PART_SIZE = 16 << 20 };

struct function_part {
	const struct symbol *symbol;
	struct span code;
	uint32_t first, count; /* its instructions */
	const uint32_t *landmarks; /* private: the instruction that holds every LANDMARK_BYTES-th byte */
};

struct function {
	struct image *image;
	struct function_part *parts; /* the main body first */
	uint32_t part_count;
	struct insn *insns; /* part by part, each in address order and without gaps */
	uint32_t insn_count;
};

/*
 * Decodes the function that `symbol` is a part of. Everything is allocated in `arena`. False if there are no
 * bytes for it, or if its architecture is unknown.
 */
bool function_decode(struct function *function, struct image *image, const struct symbol *symbol,
		     struct arena *arena);

/* The instruction whose bytes hold `address`, or NO_INDEX. */
uint32_t function_insn_at(const struct function *function, uint64_t address);

/* The bytes of one part; empty if there are none, or, with a warning, too many. */
struct span function_part_code(const struct image *image, const struct symbol *part);

/* Whether there is a symbol, with bytes in an instruction set that is known. */
static inline bool function_has_code(const struct image *image, const struct symbol *symbol)
{
	return symbol && image->isa && function_part_code(image, symbol).size;
}
