/*
 * Follows a parameter out to the callers that passed it: along a sample's stack as far as that can be
 * trusted, and from there on as far as all the call sites in the binary agree. For one worker.
 */
#pragma once

#include "analysis/stacks/calls.h"
#include "code/types/origins/origins.h"
#include "profile/profile.h"

struct data_follower {
	struct origin_finder origins;

	/* Private. */
	const struct code_store *code;
	struct calls calls;
	struct table by_frame, by_sites;
};

void data_follower_init(struct data_follower *follower, const struct code_store *code, unsigned worker);
void data_follower_deinit(struct data_follower *follower);

/* The best name for a path in `function`. `stack`, which may be NULL, starts in that function. */
struct data_path data_follow(struct data_follower *follower, struct function_key function,
			     struct data_path path, const struct stack *stack);

/* For an instruction of `traced`, with no stack to go by. */
struct data_path data_follow_access(struct data_follower *follower, const struct function *function,
				    struct traced_function *traced, uint32_t insn);
