/* What is known of a thread while it is unwound: some registers, and a copy of the top of its stack. */
#pragma once

#include "base/reader.h"

/* A return address whose DWARF number is beyond the followed ones, as POWER's 65 is, takes the last place. */
enum { UNWOUND_REGISTERS = 64, FAR_RETURN_ADDRESS = UNWOUND_REGISTERS - 1 };

struct thread_state {
	uint64_t pc;
	uint64_t registers[UNWOUND_REGISTERS]; /* by DWARF's numbers */
	uint64_t known; /* the set of those that have a value */
	unsigned stack_pointer; /* its number */
	uint64_t cfa_bias; /* how far the CFA lies above the caller's stack pointer */

	struct span stack;
	uint64_t stack_address;
	uint8_t word_size;
	bool swap;
	bool ran_out; /* something was wanted from beyond the copy */

	/* Of a thread that is still there: reads what the copy lacks. May be NULL. */
	bool (*read_beyond)(void *reader, uint64_t address, size_t size, struct span *bytes);
	void *reader;
};

static inline bool thread_register(const struct thread_state *state, uint64_t number, uint64_t *value)
{
	if (number >= UNWOUND_REGISTERS || !(state->known & BIT(number)))
		return false;
	*value = state->registers[number];
	return true;
}

static inline void thread_set_register(struct thread_state *state, unsigned number, uint64_t value)
{
	assert(number < UNWOUND_REGISTERS);
	state->registers[number] = value;
	state->known |= BIT(number);
}

static inline bool thread_load(struct thread_state *state, uint64_t address, uint64_t *value)
{
	struct span word;

	if (!span_slice(state->stack, address - state->stack_address, state->word_size, &word) &&
	    !(state->read_beyond && state->read_beyond(state->reader, address, state->word_size, &word))) {
		state->ran_out |= address >= state->stack_address;
		return false;
	}
	*value = word.size == sizeof *value ? load_u64(word.data, state->swap)
					    : load_u32(word.data, state->swap);
	return true;
}
