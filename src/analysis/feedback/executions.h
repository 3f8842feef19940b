/*
 * How often each instruction, jump and call of one binary ran: what every profile for a compiler or a linker
 * is made from. Branch stacks and bursts are counted; where there are only samples, the counts are estimated.
 * Their scale means nothing.
 */
#pragma once

#include "analysis/feedback/selection.h"
#include "base/threads/parallel.h"
#include "code/flow/function.h"

struct insn_count {
	uint64_t address, count;
	uint8_t length;
};

/* A jump, a call, or the way from one block into the next. Returns are left out, and a call ends no block. */
struct transfer {
	struct transfer_key {
		uint64_t from, to; /* either is 0 if it lies outside the binary */
		struct function_key
			callee; /* of a call or a tail call, with the PLT seen through; else zero */
	} key;
	uint64_t count, mispredicted;
	bool is_indirect;
};

struct function_counts {
	const struct symbol *symbol;
	uint64_t entries;
	uint64_t executed; /* the sum over its instructions */
	struct insn_count *insns; /* in address order, with those of its cold parts */
	struct transfer *transfers; /* by their sources and targets */
	uint32_t insn_count, transfer_count;
};

struct executions {
	const struct code_store *code;
	struct image *image;
	VEC(struct function_counts) functions; /* those that ran, in address order; no PLT entries */
	uint64_t executed; /* the sum over them */

	/* Private. */
	struct arena arenas[MAX_THREADS];
};

/* Adds what the profile must be counted with. */
void executions_ask(struct profile_spec *spec, const struct header *header);

/* Chooses as feedback_select() does. Deinitialise `executions` even if it fails. */
MUST_USE struct error *executions_count(struct executions *executions, struct code_store *code,
					const struct profile *profile, const char *event_name);
void executions_deinit(struct executions *executions);

/* NULL if `function` is not one of the binary's that ran. */
const struct function_counts *executions_find(const struct executions *executions,
					      struct function_key function);

/* Instructions that ran, and that a format cannot hold. */
struct omission {
	const char *why; /* with the remedy, to follow "is left out: " */
	uint64_t executed;
};

/* Warns of each that has any. If they are all that ran, the greatest is an error instead. */
MUST_USE struct error *executions_report_omissions(const struct executions *executions,
						   const struct omission *omissions, size_t count);
