/* The typed accesses and the calls of each function that ran, loop by loop: what usage.h is made from. */
#pragma once

#include "analysis/attribution/attribution.h"
#include "analysis/layout/access_causes.h"

/* A function's region 0 is the whole function, and region n + 1 its loop n. */
struct summary_region {
	uint64_t address;
	uint32_t rank, count; /* it and the regions inside it have the `count` ranks from `rank` on */
};

struct summary_access {
	struct data_access access;
	uint32_t region;
	bool is_occasional;
	bool steps; /* its address advances evenly from trip to trip */
	double stall; /* its part of the instruction's balance; see stalls.h */
	uint32_t time; /* which of the function's `times` is its own, or NO_INDEX */
	const struct hit *hit; /* NULL if this stands for the code, not for samples */
};

struct summary_call {
	struct function_key callee;
	uint32_t region;
};

struct function_summary {
	struct function_key key;
	VEC(struct summary_region) regions;
	VEC(struct summary_access) accesses;
	VEC(struct memory_time) times;
	VEC(struct summary_call) calls; /* those that loops make on their usual paths, each once */
	uint32_t callers; /* how many calls of all functions go here */
};

/* Fills a table of struct function_summary with the sampled functions, and those that their loops call. */
void summaries_build(struct table *summaries, struct code_store *code, const struct attribution *attribution,
		     const struct layout_causes *causes);
void summaries_deinit(struct table *summaries);
