/*
 * A stretch of execution as a list of steps, and what all such stretches add up to for each instruction. The
 * steps are those of a burst, or made up for a loop that no burst saw (see loop_walk.h).
 */
#pragma once

#include "analysis/causes/cause.h"
#include "analysis/causes/evidence.h"
#include "isa/work.h"

enum { LINE_SIZE = 64 };

/* Where the model of the pipeline spends an instruction's time. */
enum cycle_kind {
	CYCLES_WORK, /* what it takes when nothing holds it up */
	CYCLES_CHAIN,
	CYCLES_REFILL, /* after a mispredicted branch, which may be anywhere */
	CYCLES_MISS,
	CYCLES_SLOW,
	CYCLES_SHARED,
	CYCLES_COPY,
	CYCLE_KINDS,
};

struct branch_record {
	uint64_t taken;
	uint64_t judged, mispredicted; /* once the predictor has had time to learn */
	uint32_t targets[TARGETS_KEPT], target_count; /* of an indirect one: the numbers of instructions */
};

/* Of an instruction's first access. */
struct access_record {
	uint64_t count, last;
	struct range span;
	int64_t stride, last_stride; /* the first is the commonest, by `stride_lead` votes */
	uint64_t stride_lead, repeats; /* the second counts the strides that were like the one before */
	uint32_t bursts, last_burst, pid;
	bool has_processes;
	uint64_t new_lines; /* that it was the first in their burst to touch */
	uint64_t seen_in[3]; /* those of them that 1, 2 and 3 bursts touched */
	uint64_t lines_around; /* that all instructions touched in its bursts */
	uint64_t missed, streamed; /* the second is a part of the first */
	uint64_t levels; /* the sum of those that served the misses */
	uint64_t shared, falsely_shared, visited; /* the last: other threads had the line at other times */
	uint64_t in_turns; /* it would be shared, but that the threads ran on one processor */
	uint32_t threads; /* the most that shared one of its lines */
};

struct value_record {
	uint64_t count, first;
	bool varies;
	double sums[3];
};

struct traced_insn {
	struct image *image;
	struct insn insn;
	struct insn_work work;
	uint32_t number;
	uint8_t operand_count; /* of its accesses, those that a burst gives an address for */
	struct traced_insn *next, *target; /* private: those that follow, once they are known */
	uint64_t bias; /* the run-time address less the linked one, when it last ran */
	uint64_t executed;
	struct branch_record branch;
	struct access_record access;
	struct value_record values;

	/* The pipeline's, which runs on a thread of its own. */
	char apart[HOST_CACHE_LINE];
	uint64_t chased; /* misses whose address came of another */
	uint64_t forwarded; /* loads of what had just been stored */
	double cycles[CYCLE_KINDS]; /* in units of a whole burst's time */
	uint32_t first_refill; /* as struct refill's `next` */
	double on_chain; /* its latency where that held all else up, likewise */
};

struct trace_step {
	struct traced_insn *traced;
	uint64_t address; /* of its first access, if it `has_address` */
	uint64_t value;
	bool has_address, is_taken;
	bool is_mispredicted, is_shared, is_streamed;
	uint8_t level; /* enum cache_level */
};

/* How much of one instruction's CYCLES_REFILL one branch is to blame for. */
struct refill {
	struct refill_key {
		uint32_t insn, branch;
	} key;
	double cycles;
	uint32_t next; /* of the same instruction: its index plus one, or 0 */
};

typedef VEC(struct trace_step) step_list;

struct trace {
	step_list steps; /* of the stretch at hand */
	VEC(struct traced_insn *) insns; /* by number */
	struct table refills;
	uint32_t stretches; /* that the pipeline was run on */

	/* Private. */
	struct table by_address, by_offset;
	struct arena arena;
};

void trace_init(struct trace *trace);
void trace_deinit(struct trace *trace);

/* NULL if it never ran. */
struct traced_insn *trace_find(const struct trace *trace, const struct image *image, uint64_t address);

/* Finds or adds it. */
NEVER_NULL struct traced_insn *trace_add(struct trace *trace, struct image *image, const struct insn *insn);

/*
 * Makes a burst the stretch at hand, up to the first code that is missing or is not what ran. Returns whether
 * that was all of it. With `counts`, it is added to the executions and values of its instructions.
 */
bool trace_replay(struct trace *trace, const struct code_store *code, const struct burst *burst, bool counts);

/* Adds a step to the strides and the span of its instruction. `stretch` counts from 1. */
void trace_count_access(const struct trace_step *step, uint32_t stretch);

static inline double traced_cycles(const struct traced_insn *traced)
{
	double sum = 0;

	for (size_t i = 0; i < CYCLE_KINDS; i++)
		sum += traced->cycles[i];
	return sum;
}

/* The average of its values, or of a call's argument; 0 if none was seen. */
static inline uint64_t traced_average(const struct traced_insn *traced, unsigned argument)
{
	double average =
		traced->values.count ? traced->values.sums[argument] / (double)traced->values.count : 0;

	return (uint64_t)MIN(average + 0.5, (double)INT64_MAX);
}

/* Whether most of its accesses lie `stride` bytes after the one before. */
static inline bool access_has_stride(const struct access_record *access)
{
	return access->count > 2 * (uint64_t)access->bursts &&
	       4 * access->repeats >= 3 * (access->count - 2 * (uint64_t)access->bursts);
}
