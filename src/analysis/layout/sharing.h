/*
 * Cache lines that threads fight over. A line is contended if its samples keep passing from one thread to
 * another that runs beside it, with a writer among them, or if the processor says so (HITM). The sharing is
 * true where a thread uses the very bytes that another writes, and false where it uses others. All the bytes
 * of a lock count as one.
 */
#pragma once

#include "analysis/attribution/attribution.h"
#include "analysis/layout/addresses.h"

enum sharing_kind { SHARING_FALSE, SHARING_TRUE, SHARING_MIXED };

/* What the falsely shared bytes are to each other. */
enum neighbours {
	NEIGHBOURS_UNKNOWN,
	NEIGHBOURS_MEMBERS, /* of one object */
	NEIGHBOURS_ELEMENTS, /* of an array of numbers or pointers, or of an array member */
	NEIGHBOURS_OBJECTS, /* of one struct type */
	NEIGHBOURS_VARIABLES, /* that have nothing to do with each other */
};

/* One thread's use of one address. */
struct sharer {
	uint64_t address;
	uint32_t tid, comm;
	uint8_t size;
	bool writes, is_truly_shared;
	uint64_t samples, hitm_samples;
	double heat; /* as hit_heat() has it */
	struct code_address ip; /* its instruction with the most samples */
	struct data_access access;
	const char *variable; /* NULL unless the address lies in a global */

	/* What the address lies in, if any: a lock, and the outermost object that is not the user's. */
	struct enclosure {
		struct range addresses; /* empty if there is none */
		const char *name; /* of its type, or of its binary; may be NULL */
	} lock, foreign;
};

struct shared_line {
	uint64_t address; /* at run time */
	uint32_t pid; /* 0 in the kernel */
	enum sharing_kind kind;
	enum neighbours neighbours;
	VEC(struct sharer) sharers; /* by address */
	const struct sharer *on_lock; /* the costliest that is at odds with another over a lock, or NULL */
	const struct sharer *in_foreign; /* one of two that falsely share a foreign object, or NULL */

	/* Lines alike in their types and members are told once, by the costliest, with these sums. */
	uint32_t line_count;
	uint64_t samples, hitm_samples;
	double heat;
};

struct sharing {
	VEC(struct shared_line) lines; /* the costliest first */
	uint64_t unproven_lines; /* pass between threads that are not shown to have run at the same time */
	uint64_t known_samples, unknown_samples; /* accesses with and without an address */
	bool has_addresses; /* as in struct observations */
	bool has_threads; /* some process has samples in more than one */
};

/* `attribution` has types, and was counted with field_task. The observations are sorted. */
void sharing_build(struct sharing *sharing, struct observations *observations, struct code_store *code,
		   const struct attribution *attribution, unsigned cache_line);
void sharing_deinit(struct sharing *sharing);
