/*
 * What the search for causes needs of the samples beside a profile: the bursts, and whole stacks. It is a
 * consumer that runs beside any count.
 */
#pragma once

#include "code/store.h"
#include "profile/profile.h"

struct sample_source;

/* Straight code, from where a branch landed up to and with the next one that was taken. */
struct burst_run {
	uint64_t address; /* at run time */
	uint64_t offset;
	uint32_t module, size; /* the second to the start of its last instruction */
};

struct burst {
	uint64_t time;
	uint32_t pid, tid, cpu;
	uint32_t run_count; /* the last run stops short of the instruction at its end */
	const struct burst_run *runs;
	struct span raw;
};

/* Layout advice needs no callers of the program's code, and they may cost more than all the rest. */
enum kept_stacks { STACKS_OF_RUNTIME, STACKS_OF_ALL };

struct evidence {
	VEC(struct burst) bursts; /* in time order */
	uint64_t damaged_bursts;
	struct profile stacks; /* of those samples that were kept and have callers, with field_task */
	bool has_threads; /* more than one was sampled */

	/* With --wall: the stretches on a processor, counted as evidence_ask() says, and the others. */
	struct profile running, waiting;

	/* Private. */
	struct code_store *code;
	enum kept_stacks kept;
	struct evidence_count {
		struct counting *counting; /* NULL if there is none */
		struct sample_consumer consumer;
	} of_stacks, of_running, of_waiting;
	VEC(bool) is_kept; /* by module */
	struct evidence_worker *workers;
	struct arena arena;
};

/* Adds what the profile itself must be counted with. */
void evidence_ask(struct profile_spec *spec, const struct header *header);

/* Returns the observer for the count. evidence_end() follows that, whether or not it failed. */
struct sample_consumer evidence_begin(struct evidence *evidence, const struct sample_source *source,
				      struct code_store *code, enum kept_stacks kept);
void evidence_end(struct evidence *evidence);
void evidence_deinit(struct evidence *evidence);
