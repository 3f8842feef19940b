/*
 * Call frame information: how to get from a frame to its caller's. libdw finds the rules for an address,
 * which takes microseconds; they are then put in a form that is applied in nanoseconds, for the caller to
 * keep.
 */
#pragma once

#include "debuginfo/debuginfo.h"
#include "debuginfo/unwind/thread_state.h"

/* One binary's rules, for one thread. */
struct rule_reader;
struct frame_rules;

/* `format` is for generated code, whose jitdump may name no machine. If zero, that code has no rules. */
NEVER_NULL struct rule_reader *rule_reader_create(struct binary *binary, struct binary_format format);
void rule_reader_destroy(struct rule_reader *reader);

/* These give NULL if there are no rules. What they return lives as long as the reader. */
const struct frame_rules *rules_from_eh_frame(struct rule_reader *reader, uint64_t address);
const struct frame_rules *rules_from_debug_frame(struct rule_reader *reader, struct debuginfo *debuginfo,
						 uint64_t address);

/* Whether there is a .debug_frame, so that it is worth opening the debug data for rules. */
bool rule_reader_has_debug_frame(const struct rule_reader *reader);

/* Whether it is a signal frame, whose caller was interrupted and made no call. */
bool rules_are_of_signal(const struct frame_rules *rules);

/* A frame whose CFA is a register plus a constant. */
struct frame_shape {
	unsigned base; /* by DWARF's number */
	int64_t size;
	bool saves_return_address; /* in memory */
};

/* False if the CFA takes an expression. */
bool rules_shape(const struct frame_rules *rules, struct frame_shape *shape);

enum step_result { STEP_DONE, STEP_OUTERMOST, STEP_FAILED };

/* Makes `state` the caller's. It is unchanged, but for `ran_out`, unless the step is done. */
enum step_result rules_apply(const struct frame_rules *rules, struct thread_state *state);
