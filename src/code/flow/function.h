/* A function with its cold parts, as an array of instructions. Ask code_function() for one. */
#pragma once

#include "code/image.h"

/* Generated code comes to a few MiB. Each byte of a part may take a struct insn. */
enum { FUNCTION_MAX_PARTS = 16, FUNCTION_MAX_PART_SIZE = 16 << 20 };

/* What a function is known by. */
struct function_key {
	struct image *image;
	const struct symbol *symbol; /* the main part; NULL for all of the image that has no symbol */
};

/* The function that `symbol`, which may be NULL, is a part of. */
struct function_key function_key_of(struct image *image, const struct symbol *symbol);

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

/* Fills in the line and the innermost frame of each instruction, where they are known. Either may be NULL. */
void function_locate(const struct function *function, struct source_location *lines,
		     const struct frame **frames, struct arena *scratch);

/* Whether a direct jump or call leads into one of a function's parts. */
bool insn_targets_parts(const struct insn *insn, const struct symbol *const *parts, size_t count);

/* The bytes of one part; empty if there are none, or, with a warning, too many. */
struct span function_part_code(const struct image *image, const struct symbol *part);

/* Whether there is a symbol, with bytes in an instruction set that is known. */
static inline bool function_has_code(const struct image *image, const struct symbol *symbol)
{
	return symbol && image->isa && function_part_code(image, symbol).size;
}

/* A register as a set; empty for an operand that is no register, or not one that is followed. */
static inline uint64_t register_bit(uint8_t reg)
{
	return reg < REG_COUNT ? BIT(reg) : 0;
}

/* Whether an operand is absent, or a register outside the set `changed`. */
static inline bool register_is_kept(uint8_t reg, uint64_t changed)
{
	return reg == REG_NONE || register_bit(reg) & ~changed;
}

/* The registers that an instruction may change, with those that its callee may. */
static inline uint64_t insn_changes(const struct isa *isa, const struct insn *insn)
{
	return insn->writes | (insn->flow == FLOW_CALL ? isa->abi.call_clobbers : 0);
}
