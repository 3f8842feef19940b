/*
 * The plans of the instructions that bursts have met, by address. All processes share them, and code comes
 * and goes, so a plan is checked against the bytes in memory the first time that each burst uses it.
 */
#pragma once

#include "isa/x86/ahead/plan.h"
#include "record/deep/shadow.h"

struct planned_insn {
	uint64_t address;
	uint64_t checked; /* the shadow's `code_version` when the bytes were last seen */
	struct planned_insn *successors[2]; /* what came next the last time: straight on, and by a branch */
	struct x86_plan plan;
	uint8_t bytes[LONGEST_X86_INSN];
};

struct plans {
	struct x86_stubs stubs; /* set up by the owner */

	/* Private. */
	struct table by_address;
	struct arena arena;
};

void plans_init(struct plans *plans);
void plans_deinit(struct plans *plans);

/* For the start of a burst: drops all plans if they have become too many. */
void plans_make_room(struct plans *plans);

/* NULL, with the reason in `memory`, if the code cannot be read or there is no room. `guess` may be NULL. */
struct planned_insn *plans_find(struct plans *plans, struct shadow *memory, struct planned_insn *guess,
				uint64_t address);

/* The same, by way of a link that remembers the answer. */
static inline struct planned_insn *plans_follow(struct plans *plans, struct shadow *memory,
						struct planned_insn **link, uint64_t address)
{
	if (!*link || (*link)->address != address || (*link)->checked != memory->code_version)
		*link = plans_find(plans, memory, *link, address);
	return *link;
}
