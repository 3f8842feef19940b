/*
 * Executions by the lines of the source, as a compiler wants them: for each function a tree of what was
 * inlined into it. A line counts as often as its busiest instruction ran, and the clones of a function are
 * summed. Every line of a function that ran is there, since a count of 0 tells a compiler more than no count
 * does.
 */
#pragma once

#include "analysis/feedback/compiler.h"
#include "analysis/feedback/executions.h"

/* Where something lies in a function. */
struct body_position {
	uint16_t line; /* less that of the function's declaration, modulo 65,536 */
	uint16_t discriminator;
};

/* A function, or one inlined call of one. */
struct body_counts {
	struct body_key {
		const char *name;
		uint32_t caller; /* its index; NO_INDEX unless this is inlined */
		struct body_position call;
	} key;
	uint64_t entries; /* unless it is inlined */
	uint64_t total; /* the bytes of code that ran, with its inlined calls: LLVM inlines by this measure */
};

struct line_counts {
	struct line_counts_key {
		uint32_t body;
		struct body_position position;
	} key;
	uint64_t count;

	/* Private: the clone that was last added, and what it gave. */
	const struct function_counts *clone;
	uint64_t clone_count;
};

struct callee_counts {
	struct callee_counts_key {
		const char *name;
		uint64_t line; /* its index */
	} key;
	uint64_t count;
};

struct source_profile {
	struct table bodies, lines, callees; /* a caller comes before what is inlined into it */

	/* Private. */
	struct names names;
};

/* Deinitialise the profile even if this fails, as it does if there are no debug data to go by. */
MUST_USE struct error *source_profile_build(struct source_profile *profile,
					    const struct executions *executions, enum compiler reader);
void source_profile_deinit(struct source_profile *profile);
