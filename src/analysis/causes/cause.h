/* The causes of slow code, the forms that each takes, and the figures that are the evidence for one. */
#pragma once

#include "code/image.h"

enum cause {
	CAUSE_CACHE_MISS,
	CAUSE_MISPREDICT,
	CAUSE_DEPENDENCY_CHAIN,
	CAUSE_SLOW_INSTRUCTION,
	CAUSE_NOT_VECTORISED,
	CAUSE_CONTENTION,
	CAUSE_ALLOCATION,
	CAUSE_COPYING,
	CAUSE_KERNEL,
	CAUSE_UNOPTIMISED,
	CAUSE_WAITING,
	CAUSE_COUNT,
};

enum { SYMPTOMS_A_CAUSE = 8 };

/* A cause in the form that decides its remedy. */
enum symptom {
	MISS_SCATTERED = CAUSE_CACHE_MISS * SYMPTOMS_A_CAUSE,
	MISS_STRIDED,
	MISS_CHASED,
	MISS_STREAMED,
	BRANCH_TWO_WAY = CAUSE_MISPREDICT * SYMPTOMS_A_CAUSE,
	BRANCH_LOOP_EXIT, /* told from the first when the finding is made */
	BRANCH_JUMP,
	BRANCH_CALL,
	CHAIN_INTEGER = CAUSE_DEPENDENCY_CHAIN * SYMPTOMS_A_CAUSE,
	CHAIN_FLOAT,
	CHAIN_LOADS,
	CHAIN_STORES,
	SLOW_DIVISION = CAUSE_SLOW_INSTRUCTION * SYMPTOMS_A_CAUSE,
	SLOW_FLOAT_DIVISION,
	SLOW_ROOT,
	SLOW_ATOMIC,
	SLOW_LOCK,
	SLOW_ROUTINE,
	SCALAR_PLAIN = CAUSE_NOT_VECTORISED * SYMPTOMS_A_CAUSE,
	SCALAR_ALIASING,
	SCALAR_CALL,
	SCALAR_EXIT,
	SCALAR_BRANCH,
	SHARED_DATA = CAUSE_CONTENTION * SYMPTOMS_A_CAUSE,
	SHARED_LINE,
	SHARED_LOCK,
	SHARED_SPIN,
	ALLOCATION_CALLS = CAUSE_ALLOCATION * SYMPTOMS_A_CAUSE,
	ALLOCATION_GROWTH,
	COPY_BYTES = CAUSE_COPYING * SYMPTOMS_A_CAUSE,
	COPY_FILL,
	KERNEL_CALL = CAUSE_KERNEL * SYMPTOMS_A_CAUSE,
	KERNEL_FAULT,
	KERNEL_OTHER, /* there is no stack to tell why it ran */
	UNOPTIMISED_CODE = CAUSE_UNOPTIMISED * SYMPTOMS_A_CAUSE,
	WAITING_FOR_LOCK = CAUSE_WAITING * SYMPTOMS_A_CAUSE,
	WAITING_FOR_TURN, /* on a condition or a semaphore that the waiting threads signal themselves */
	WAITING_AT_BARRIER,
	WAITING_ASLEEP,
	WAITING_FOR_DATA,
	WAITING_FOR_DISK,
	WAITING_FOR_PROCESSOR,
	WAITING_OTHER,
	SYMPTOM_LIMIT,
};

static inline enum cause cause_of(enum symptom symptom)
{
	return (enum cause)(symptom / SYMPTOMS_A_CAUSE);
}

/* What a verdict rests on, beside the samples of time. */
enum basis { BASIS_CODE, BASIS_STACKS, BASIS_BURSTS, BASIS_COUNTERS };

enum cache_level { LEVEL_1, LEVEL_2, LEVEL_3, LEVEL_MEMORY, LEVEL_COUNT };

enum { CHAIN_NAMES = 4, TARGETS_KEPT = 16 };

/* Each is 0 or NULL where it is unknown, or has no bearing on the symptom. */
struct cause_figures {
	enum basis basis;
	double rate; /* the percentage of executions that miss, are mispredicted, or touch a shared line */
	double taken; /* in percent */
	double trips; /* of the loop, each time that it is entered */
	bool has_more_trips; /* that is only the least */
	double stalled; /* the percentage of its loop's samples that lie at the instruction */
	double times; /* how many times as long the chain takes as the work beside it */
	double of_event; /* its percentage of `event` */
	double in_memory; /* the percentage of instructions that touch the stack frame */
	double waiting; /* the percentage of a lock's time that is spent on its slow path */
	bool has_large_data; /* by the time of its page faults */
	bool is_in_kernel; /* the time is the kernel's */
	bool took_turns; /* threads that share the line were only seen on one processor */
	int64_t stride;
	uint64_t footprint, size; /* in bytes; the second of an element, or of what a call asks for */
	uint64_t divisor; /* if it is always the same */
	uint32_t targets, threads;
	enum cache_level level; /* that serves its misses, as a rule */
	const char *routine; /* the function that is called, or the instruction's mnemonic */
	const char *system_call; /* the function that makes it */
	const char *event; /* that counted it */
	const char *chain[CHAIN_NAMES]; /* the slowest instructions on it */
	struct range data; /* the first and last address that it touched, as linked, if in its own binary */
};

/* How well it is known which instruction asked for some work. */
enum asker_certainty { PLACE_KNOWN, PLACE_INFERRED, PLACE_IN_FUNCTION, PLACE_UNKNOWN };

/* Some time at one instruction, and what it is put down to. */
struct claim {
	enum symptom symptom;
	unsigned candidates; /* if the evidence does not decide: a set of causes, in place of `symptom` */
	double percent;
	struct resolved_address at;
	struct cause_figures figures;
	enum asker_certainty placing;
	struct resolved_address callee; /* if it asks another function for the work: a place in that one */
};

typedef VEC(struct claim) claim_list;
