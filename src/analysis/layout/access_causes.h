/*
 * What the findings of `why` say of a function's accesses. Where bursts or miss counters saw the code, they
 * judge how much of an access's time is a wait for memory. Elsewhere they can only rule that out, by putting
 * a loop's time down to something else, and the test of stalls.h has the rest to decide.
 *
 * All times are percentages of the findings' event.
 */
#pragma once

#include "analysis/cause_sites.h"
#include "analysis/sampled_functions.h"
#include "code/function_model.h"

struct layout_causes {
	struct findings findings;
	struct cause_sites sites;
	bool has_counters; /* some samples tell a miss from a hit */
};

/* Adds what the profile must be counted with, beside the evidence. */
void layout_causes_ask(struct profile_spec *spec, const struct header *header);

/* They point into themselves, so they stay where they were made. */
void layout_causes_init(struct layout_causes *causes, struct code_store *code, const struct profile *profile,
			const struct evidence *evidence);
void layout_causes_deinit(struct layout_causes *causes);

/* A hit's share of the findings' event; if there is none, as hit_heat() has it. */
double hit_time(const struct layout_causes *causes, const struct profile *profile, const struct hit *hit);

/* Of one access, or of all those to a struct. */
struct memory_time {
	double all;
	double judged; /* the part of that which bursts or counters saw */
	double missed, contended; /* what they put down to these */
	double missing; /* all the time of the instructions that miss, or `missed` if that is more */
	double open; /* the part of the rest that may be a wait for memory */
	double of_cause[CAUSE_COUNT]; /* what is put down to each other cause in the same loop */
};

void memory_time_add(struct memory_time *sum, const struct memory_time *more);

struct access_causes {
	const struct layout_causes *causes;
	const struct profile *profile;
	const struct function_model *model;
	struct insn_causes {
		double time, missed, contended;
	} * insns;
	struct loop_causes {
		double time, on_accesses;
		double of_cause[CAUSE_COUNT];
		bool is_judged;
	} * loops; /* one for each, and a last for the code outside them */
};

/* `attributed` has the function's hits, moved for skid, and its runs; it may be NULL. */
void access_causes_init(struct access_causes *function, const struct layout_causes *causes,
			const struct sampled_function *attributed, const struct function_model *model,
			struct arena *arena);

/* A hit's part of an instruction's time, with none `open`. For NULL, what the hits on it leave. */
struct memory_time access_time(const struct access_causes *function, uint32_t insn, const struct hit *hit);

bool access_is_judged(const struct access_causes *function, uint32_t insn);

/* Whether findings of other causes leave its loop too little time for the samples to be misses. */
bool access_is_explained(const struct access_causes *function, uint32_t insn);
