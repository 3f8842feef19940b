/* What is known of the binary as a whole. It does not change while functions are counted. */
#pragma once

#include "analysis/feedback/observed_calls.h"

struct binary_evidence {
	const struct code_store *code;
	const struct profile *profile;
	struct feedback_selection selection;
	struct observed_calls observed;
	const struct symbol **exported; /* the functions that the PLT can lead back to, by name */
	size_t exported_count;
	uint64_t record_weight; /* what a recorded run or branch counts for */
	double insns_a_sample; /* how many plain instructions one sample stands for */
	double calls_a_record; /* likewise, for observed calls that are records of all calls; else 0 */

	/* For each symbol, from the rounds so far. */
	uint64_t *entries, *calls;
};

/* The caller sets the first three members, and deinitialises `observed`. The rest lies in `arena`. */
void binary_evidence_gather(struct binary_evidence *evidence, struct arena *arena);

/* Records of all calls are in proportion to the entries, once the samples have given those a scale. */
void binary_evidence_scale_records(struct binary_evidence *evidence);

/* The function that a call to `symbol` ends up in, as far as this binary tells. */
struct function_key callee_behind(const struct binary_evidence *evidence, struct image *image,
				  const struct symbol *symbol);

/* How often an observed call is thought to have been made; 0 if nothing tells. */
double expected_calls(const struct binary_evidence *evidence, const struct observed_call *call);
