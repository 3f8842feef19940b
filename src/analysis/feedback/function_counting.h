/* What the files that count one function share. */
#pragma once

#include "analysis/feedback/binary_evidence.h"
#include "analysis/feedback/block_network.h"
#include "analysis/feedback/executions.h"
#include "analysis/sampled_functions.h"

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
