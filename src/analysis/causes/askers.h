/* The calls that ask for a routine's work, where a stack names one and where it does not. */
#pragma once

#include "analysis/causes/claims/function_time.h"
#include "analysis/causes/owners.h"
#include "analysis/causes/routines.h"

struct askers {
	struct owners *owners;
	const struct sampled_functions *functions;
	const struct trace *trace;
	const struct measured_event *measure;
	struct arena *scratch;
};

/* Adds a claim that is at the asking instruction, with what the code and the bursts say of the call. */
void askers_add_claim(const struct askers *askers, struct claim claim, claim_list *claims);

/*
 * For a claim whose stacks end too early, as frame pointers do in the C library. It goes to the calls of such
 * a routine that lie in sampled code, if one function has nearly all of them; otherwise it stays where it is.
 * With `is_in_asker`, its function is known to be the one.
 */
void askers_infer_claims(const struct askers *askers, struct claim claim, enum routine_kind routine,
			 bool is_in_asker, claim_list *claims);
