/*
 * The calls that a recording shows without counting them: those in its call chains, or in branch stacks that
 * hold only some kinds of branch. They name the targets of indirect calls, and callers that drew no sample.
 */
#pragma once

#include "analysis/feedback/selection.h"
#include "code/flow/function.h"

struct observed_call {
	struct observed_key {
		uint64_t site; /* a byte of the call; 0 if that is in another binary */
		struct function_key callee;
	} key;
	double seen; /* in so many samples or branch records */
	double share; /* of all that were seen of its callee */
};

struct observed_calls {
	struct observed_call *calls; /* by site */
	size_t count;
	bool are_records; /* they are from branch records, and so in proportion to calls and not to time */
};

void observed_calls_init(struct observed_calls *observed, const struct code_store *code,
			 const struct profile *profile, const struct feedback_selection *selection);
void observed_calls_deinit(struct observed_calls *observed);

/* Those of one instruction; NULL if it has none. */
const struct observed_call *observed_calls_at(const struct observed_calls *observed, const struct insn *insn,
					      size_t *count);

/* Whether a branch to this place enters a function, and does not go on with one. */
bool is_function_entry(struct resolved_address target);
