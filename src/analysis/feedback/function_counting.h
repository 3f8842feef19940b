/* What the files that count one function share. */
#pragma once

#include "analysis/feedback/block_network.h"
#include "analysis/feedback/executions.h"
#include "analysis/feedback/observed_calls.h"
#include "analysis/sampled_functions.h"

/* What is known of the binary as a whole. It does not change while functions are counted. */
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

struct function_counting {
	const struct binary_evidence *evidence;
	const struct sampled_function *sampled;
	const struct function_model *model;
	struct arena *scratch;

	uint64_t entries;
	uint64_t *executed; /* for each instruction */
	struct table transfers; /* of struct transfer */
	uint64_t runs; /* those that fit the code */
};

/* function_counting.c */

/* The function that a call to `symbol` ends up in, as far as this binary tells. */
struct function_key callee_behind(const struct binary_evidence *evidence, struct image *image,
				  const struct symbol *symbol);

/* How often an observed call is thought to have been made; 0 if nothing tells. */
double expected_calls(const struct binary_evidence *evidence, const struct observed_call *call);

/* `source` is NULL if the function's own code does not jump there. */
struct transfer *count_transfer(struct function_counting *counting, const struct insn *source,
				struct transfer_key key, uint64_t count);

/* The transfer along an edge of the graph. */
struct transfer_key edge_transfer(const struct function_counting *counting, uint32_t from, uint32_t to);

/* Adds runs of an instruction that no record shows, and the calls that they make. */
void count_executions(struct function_counting *counting, uint32_t insn, uint64_t count);

/* Likewise for the way from one block to another. Either is NO_INDEX for what lies outside the function. */
void count_crossings(struct function_counting *counting, uint32_t from, uint32_t to, uint64_t count);

/* Ends the counting. The result lies in `arena`. */
struct function_counts finish_function_counts(struct function_counting *counting, struct arena *arena);

/* recorded.c: adds what branch stacks or bursts show. */
void count_recorded(struct function_counting *counting);

/* Gives what samples show to have run a count of 1 at least, and likewise a way from the entry to all that
 * has a count. */
void connect_recorded(struct function_counting *counting);

/* estimated.c: adds the likeliest flow for the samples of instructions that have no count yet. */
void count_estimated(struct function_counting *counting);
