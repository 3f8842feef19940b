/* Whose line some code is: the innermost frame, inlined or called, that the user can change. */
#pragma once

#include "analysis/ownership.h"
#include "analysis/stacks/calls.h"
#include "code/store.h"
#include "profile/profile.h"

struct own_code {
	struct resolved_address at;
	struct source_location line; /* no file if unknown */
	const struct frame *frame; /* that has the line; NULL without debug data */
	enum owner_rank rank;
};

struct owners {
	const struct code_store *code;
	struct calls calls;

	/* Private. */
	struct table known;
};

void owners_init(struct owners *owners, const struct code_store *code);
void owners_deinit(struct owners *owners);

/* Of the frames that are inlined at one instruction. */
struct own_code owners_at(struct owners *owners, struct resolved_address at);

/* The index of the next frame from `index` on that can be trusted, past a gap if need be; else the depth. */
uint32_t owners_trusted_frame(struct owners *owners, const struct stack *stack, uint32_t index);

/*
 * Of a stack's trusted frames from `first` on: the innermost of those with the highest rank, and its index
 * in `*found`.
 */
struct own_code owners_of_stack(struct owners *owners, const struct stack *stack, uint32_t first,
				uint32_t *found);

/* Whether the code lies in a function, inlined or not, that the user may mean by `name`. */
bool resolved_answers_to(struct resolved_address at, const char *name);
