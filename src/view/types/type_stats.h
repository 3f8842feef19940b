/*
 * How much of a profile got a type, and why the rest did not: --type-stat and --insn-stat. All is counted
 * twice, by distinct instruction and by samples. Stack operations and instructions that touch no memory are
 * neither a success nor a failure, and stand apart.
 */
#pragma once

#include "analysis/attribution/attribution.h"

struct stat_count {
	uint64_t instructions;
	struct tally tally;
	double instruction_percent, period_percent; /* of the accesses; for what is none, of all */
};

enum outcome {
	OUTCOME_TYPED,
	OUTCOME_NAMED, /* a class such as spills or the GOT */
	OUTCOME_UNKNOWN,
	OUTCOME_STACK_OPERATION,
	OUTCOME_NO_ACCESS,
	OUTCOME_COUNT,
};

struct mnemonic_stats {
	const char *name;
	struct stat_count resolved, unknown;
};

struct event_stats {
	const struct event *event;
	struct stat_count all, accesses; /* the accesses are the first three outcomes */
	struct stat_count resolved; /* the first two */
	struct stat_count outcomes[OUTCOME_COUNT];
	struct stat_count classes[CLASS_COUNT];
	struct stat_count reasons[UNKNOWN_REASON_COUNT];
	VEC(struct mnemonic_stats) mnemonics; /* of the accesses; the commonest first */
};

struct type_stats {
	VEC(struct event_stats) events; /* those that have samples */
};

void type_stats_build(struct type_stats *stats, struct code_store *code,
		      const struct attribution *attribution);
void type_stats_deinit(struct type_stats *stats);

enum outcome outcome_of(enum access_class class);
