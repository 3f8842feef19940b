/*
 * A stub is a few generated instructions round one of the recorded program's. It loads the registers that the
 * instruction names from a struct x86_state, runs it, and stores those that it writes. The processor thus
 * supplies every instruction's meaning. Instructions that differ only in their address share a stub.
 */
#pragma once

#include "base/table.h"
#include "isa/x86/ahead/state.h"

struct x86_parts;

/* Returns the processor's flags as the instruction left them, if it writes any. */
typedef uint64_t x86_stub(void);

struct x86_stubs {
	struct x86_state *state; /* within 2 GB of the code, and on other pages */
	uint8_t *code;
	size_t size, used;

	/* Private. */
	struct table by_bytes;
};

enum { LONGEST_STUB = 256 };

/* The stubs are put in `code`, which stays the caller's. */
void x86_stubs_init(struct x86_stubs *stubs, struct x86_state *state, uint8_t *code, size_t size);
void x86_stubs_clear(struct x86_stubs *stubs);
void x86_stubs_deinit(struct x86_stubs *stubs);

static inline bool x86_stubs_are_full(const struct x86_stubs *stubs)
{
	return stubs->size - stubs->used < LONGEST_STUB;
}

/*
 * The stub of an instruction that has been split with its hidden operands; there must be room for one. NULL
 * if it names a register that the state lacks, or memory in another way than by one ModRM operand.
 */
x86_stub *x86_stub_of(struct x86_stubs *stubs, const struct x86_parts *parts, const uint8_t *bytes);

/* The arithmetic flags that are to be taken from what its stub returns. */
uint16_t x86_flags_written(const struct x86_parts *parts);
