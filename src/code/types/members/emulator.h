/*
 * Emulates instructions with one word of memory taken to have a certain value, to see which way their
 * branches go. Whatever does not follow from that value and from constants is unknown.
 */
#pragma once

#include "code/types/values/values.h"

enum { EMULATOR_MOST_KNOWN = 12 };

struct emulator {
	const struct typed_function *subject;
	const struct values *values;
	uint32_t access; /* the one that reads the value; NO_INDEX if none does */
	uint64_t value;

	/* Private. */
	struct known_word {
		int64_t place; /* a register, or an offset in the frame plus SLOT_BIAS */
		uint64_t value;
	} known[EMULATOR_MOST_KNOWN];
	unsigned count;
	struct known_flags {
		enum choice is_zero, is_negative, borrows, overflows;
	} flags;
};

/* Carries an instruction out. If it is a jump whose way is known, returns where that leads; else NO_INDEX. */
uint32_t emulator_step(struct emulator *emulator, uint32_t at);

/* What an instruction would store through its `which`th access, if that is known. */
bool emulator_stored(const struct emulator *emulator, uint32_t insn, unsigned which, uint64_t *value);

static inline uint64_t low_bytes(uint64_t value, unsigned size)
{
	return size < sizeof value ? value & (BIT(8 * size) - 1) : value;
}
