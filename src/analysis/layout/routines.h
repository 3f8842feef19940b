/* The typed accesses and the calls of each function that ran, loop by loop: what usage.h is made from. */
#pragma once

#include "analysis/attribution/attribution.h"

/* A routine's region 0 is the whole function, and region n + 1 its loop n. */
struct routine_region {
	uint64_t address;
	uint32_t rank, count; /* it and the regions inside it have the `count` ranks from `rank` on */
};

struct routine_access {
	struct data_access access;
	uint32_t region;
	bool is_occasional;
	bool steps; /* its address advances evenly from trip to trip */
	double stall; /* its part of the instruction's balance; see stalls.h */
	const struct hit *hit; /* NULL if this stands for the code, not for samples */
};

struct routine_call {
	struct function_key callee;
	uint32_t region;
};

struct routine {
	struct function_key key;
	VEC(struct routine_region) regions;
	VEC(struct routine_access) accesses;
	VEC(struct routine_call) calls; /* those that loops make on their usual paths, each once */
	uint32_t callers; /* how many calls of all routines go here */
};

/* Fills a table of struct routine with the sampled functions, and those that their loops call. */
void routines_build(struct table *routines, struct code_store *code, const struct attribution *attribution);
void routines_deinit(struct table *routines);
