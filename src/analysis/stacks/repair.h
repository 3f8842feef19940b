/*
 * Makes a recorded call chain say who really called, by what the code shows. Chains mislead in three ways:
 *
 * - A walk of frame pointers skips the caller of a function that has no frame at that moment, and any
 *   function that left by a tail call. The call before the next return address shows who was skipped.
 * - A link register names the caller of such a function, and is stale in any other.
 * - The chain of a precise sample is that of the interrupt, which comes some instructions later.
 *
 * Where a caller is known to be missing and the code does not name it, a frame in no mapping marks the gap.
 * What is learned of an address is kept, so a chain costs one look-up a frame. For one thread.
 */
#pragma once

#include "analysis/stacks/calls.h"
#include "code/unwind/rule_readers.h"
#include "profile/count/stacks.h"

struct repaired_frame {
	struct code_address ip; /* without marks */
	uint32_t source; /* the given frame that this is; of an added one, one in the same module */
	bool is_added;
};

enum { KNOWN_EDGE_BITS = 11, MOST_SKIPPED = 2 };

/* Two neighbouring frames, and what was found to be missing between them. */
struct known_edge {
	struct code_address callee, caller;
	const struct skipped_frames {
		struct code_address places[MOST_SKIPPED];
		uint32_t count;
	} * skipped; /* NULL if nothing is */
};

struct repairer {
	VEC(struct repaired_frame) frames; /* the result, innermost first */

	/* Private. */
	struct code_store *code;
	struct calls calls;
	struct rule_readers rules;
	struct table known_frames;
	struct table skipped; /* by edge */
	struct known_edge *known_edges; /* the last that was found for each hash */
	VEC(struct repaired_frame) interrupted;
	struct arena arena;
};

void repairer_init(struct repairer *repairer, struct code_store *code);
void repairer_deinit(struct repairer *repairer);

/* `frames` may have the marks of enum frame_mark. Returns whether the result differs by more than those. */
bool repairer_run(struct repairer *repairer, const struct code_address *frames, uint32_t count);

/*
 * Whether `callee` keeps no frame pointer at that place, and has no true caller in a repaired chain. `caller`
 * is the next frame there, or NULL.
 */
bool repairer_is_broken_at(struct repairer *repairer, struct code_address callee,
			   const struct code_address *caller);

static inline struct known_edge *repairer_edge_slot(const struct repairer *repairer,
						    const struct code_address *callee,
						    const struct code_address *caller)
{
	return &repairer->known_edges[(callee->offset * 31 + caller->offset) * UINT64_C(0x9e3779b97f4a7c15) >>
				      (64 - KNOWN_EDGE_BITS)];
}

static inline bool edge_is(const struct known_edge *edge, const struct code_address *callee,
			   const struct code_address *caller)
{
	return memcmp(&edge->callee, callee, sizeof *callee) == 0 &&
	       memcmp(&edge->caller, caller, sizeof *caller) == 0;
}

/* Whether `caller` came from a walk of user frames, and there can be code to check it by. */
static inline bool edge_is_walked(const struct code_address *callee, const struct code_address *caller)
{
	return caller->is_return && caller->mode == MODE_USER && caller->module != MODULE_UNKNOWN &&
	       callee->module != MODULE_UNKNOWN;
}

/* A quick test, true only if a repair would put nothing between two frames, and keep the second. */
static inline bool repairer_knows_sound(const struct repairer *repairer, const struct code_address *callee,
					const struct code_address *caller)
{
	if (!edge_is_walked(callee, caller))
		return !frame_is_doubtful(*caller);
	const struct known_edge *edge = repairer_edge_slot(repairer, callee, caller);
	return edge_is(edge, callee, caller) && !edge->skipped;
}
