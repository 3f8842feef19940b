/*
 * The time that code spends through others: in the allocator, in copying, in locks and in the kernel. Each
 * such sample is charged to the call, or the faulting instruction, that asked for the work.
 */
#pragma once

#include "analysis/causes/claims/function_time.h"
#include "analysis/causes/purposes.h"

/* A function's samples that are no request's. */
struct function_rest {
	struct function_key key;
	uint64_t period;
	double unclaimed; /* the part of that which has no cause; 0 if it was not searched */
	VEC(const struct hit *) stacks; /* those of them whose callers are known */
	uint32_t tid; /* of one of those */
	bool is_threaded; /* another has another */
};

struct requests {
	/* The caller's. */
	struct owners *owners;
	const struct sampled_functions *functions;
	const struct profile *profile;
	const struct evidence *evidence;
	const struct trace *trace;
	const struct measured_event *measure;
	double least_percent; /* the call of a request with less is not looked into */

	struct table rests; /* of struct function_rest */

	/* Private. */
	struct purposes purposes;
	bool *is_runtime; /* by module */
	struct table asked;
	struct table faulting; /* the period of page faults, by process */
	uint64_t in_kernel; /* that of all faults and system calls */
	struct arena scratch;
};

/* Sorts all samples of the measure into `rests`, and into claims. */
void requests_claim(struct requests *requests, claim_list *claims);
void requests_deinit(struct requests *requests);

/* Of the first process that ran a binary. */
enum data_size requests_data_size(const struct requests *requests, const struct image *image);
