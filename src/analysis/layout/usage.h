/*
 * Which bytes of a struct are used together. A region is a loop, or a whole function; it touches all that its
 * code does, with its inner loops and the functions that it calls. Samples only say what a region costs: an
 * access that draws none may be cheap just because its neighbour took the miss.
 */
#pragma once

#include "analysis/attribution/attribution.h"
#include "analysis/layout/access_causes.h"

struct byte_use {
	uint64_t offset, size;
	bool is_occasional; /* on a path that the samples do not show to be taken */
	bool is_indexed; /* somewhere in an array member, which these bytes are the start of */
};

struct code_region {
	struct resolved_address resolved; /* the loop's head, or the function's entry */
	bool is_loop;
	bool scans; /* it steps through an array of the struct */
	bool has_callees; /* some of the uses are theirs */
	double heat; /* its samples on the struct, as hit_heat() has it */
	VEC(struct byte_use) uses; /* by offset */

	/* Private. */
	uint32_t summary, number;
};

/* One thread's samples on some bytes. */
struct thread_use {
	uint64_t offset, samples;
	uint32_t pid, tid;
	bool writes;
};

struct struct_usage {
	uint64_t identity;
	const struct type *type; /* complete */
	uint64_t samples;
	double heat;
	double stall; /* the sum of its accesses' balances; see stalls.h */
	double worst_stall; /* the same in one region, where that is highest */
	struct memory_time time;
	bool has_own_user; /* it is sampled in a binary that is not foreign */
	VEC(struct code_region) regions; /* the hottest, first */
	VEC(struct thread_use) threads;
};

struct usage {
	VEC(struct struct_usage) structs; /* the hottest first */
};

/*
 * `attribution` has types, and was counted with field_task. A sample counts for the outermost struct, and
 * for each one inside it that is an array's element or longer than a cache line.
 */
void usage_build(struct usage *usage, struct code_store *code, const struct attribution *attribution,
		 const struct layout_causes *causes, unsigned cache_line);
void usage_deinit(struct usage *usage);

/* A hit's share of its event, in percent, divided among the events that have samples. */
double hit_heat(const struct profile *profile, uint32_t event, uint64_t period);
