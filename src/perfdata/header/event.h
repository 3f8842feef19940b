/* One thing that was counted or sampled: what a perf_event_attr of any age says, and what the header adds. */
#pragma once

#include "base/arena.h"
#include "perfdata/format.h"

/* How a sample's address relates to the instruction that caused it. */
enum precision {
	PRECISION_EXACT, /* it is that instruction */
	PRECISION_NEXT, /* it is the one that ran next */
	PRECISION_ROUGH, /* it is some instructions later */
};

enum { USUAL_MAX_STACK = 127 }; /* kernel.perf_event_max_stack */

struct event {
	const char *name; /* as it is shown; on a hybrid processor, the same for each kind of core */
	const char *recorded_name;
	uint32_t index; /* in the header's list */
	/*
	 * The index of the event that its samples count for: its own, that of the first event of the same
	 * `name` on a hybrid processor, or one in the recording that this is merged into.
	 */
	uint32_t counted_as;
	uint32_t leader; /* the index of its group's first event: its own, if it is in no group */
	uint32_t group_size; /* of a leader; 1 if it has no group */
	const char *group_name; /* of a leader; may be NULL */
	const char *pmu; /* may be NULL */
	const struct event *timer; /* of bursts: the event that their branches count for; may be NULL */
	const struct tracepoint *tracepoint; /* its format; NULL if it is none, or the recording lacks that */

	uint32_t type, attr_size;
	uint64_t config;
	uint64_t period; /* samples a second, if `is_frequency` */
	uint64_t sample_type, read_format, branch_filter;
	uint64_t user_registers, interrupt_registers; /* which of them samples hold, in perf's numbering */
	uint64_t breakpoint_address;
	uint32_t breakpoint_type;
	uint16_t max_stack; /* the most frames that the kernel put in a call chain */
	uint8_t precise_ip;
	bool is_frequency, inherits, stamps_all_records, defers_call_chains;
	bool excludes_user, excludes_kernel;
	bool uses_monotonic_clock;
	bool records_switches; /* as --switch-events asks */
	bool overwrites; /* its buffer kept only the newest samples, and was written newest first */

	/* What follows from its PMU; see pmu.h. */
	uint8_t precision; /* enum precision, of those of its samples that are not flagged as exact */
	uint16_t call_stack_size; /* how many calls its branch stacks can hold; 0 if they hold none */
	uint8_t link_register; /* its number among the sampled user registers; 0 if it is not there */
	bool has_link_in_chains; /* a chain's second address is the link register, even a stale one */
	bool signs_return_addresses;
	bool may_interrupt_late; /* its call chains may start some instructions after the sample */
	bool has_late_registers; /* sampled registers are those of that later moment, even if exact */
	bool is_from_spe;
	bool is_traced; /* its samples are bursts (see records/burst.h), and stand for no time */
	bool has_unwound_chains; /* by call frame information, so they skip no caller */
	bool is_off_cpu; /* its samples are waits */
	bool is_wall; /* it was not recorded: its samples are stretches (see samples/stretch.h) */
	bool is_auxiliary; /* it measures nothing, and leads a group only because the PMU needs that */

	/* Where its fields lie, from a sample's start and from other records' ends; 0 if it lacks one. */
	uint8_t ip_at, tid_at, time_at, address_at, id_at, cpu_at, period_at, fixed_size;
	uint8_t time_from_end, id_from_end, trailer_size;
};

enum { ATTR_MIN_SIZE = 64 };

/* Reads a perf_event_attr, which may be shorter or longer than any that we know. */
void event_parse(struct event *event, struct span attr, bool swap);

/* The name that perf would give it, for recordings that hold none. */
const char *event_default_name(const struct event *event, struct arena *arena);

static inline bool event_is_software(const struct event *event, enum software_event which)
{
	return event->type == EVENT_SOFTWARE && event->config == which;
}

static inline bool event_is_clock(const struct event *event)
{
	return event_is_software(event, SOFTWARE_CPU_CLOCK) || event_is_software(event, SOFTWARE_TASK_CLOCK);
}

/* Whether its periods are nanoseconds. */
static inline bool event_counts_time(const struct event *event)
{
	return event_is_clock(event) || event->is_off_cpu;
}

/* Whether it counts what the program did, which is the same on a slow machine as on a fast one. */
static inline bool event_counts_work(const struct event *event)
{
	uint32_t generic = (uint32_t)event->config; /* the upper half says which kind of core counted */

	return event->type == EVENT_BREAKPOINT || event_is_software(event, SOFTWARE_PAGE_FAULTS) ||
	       event_is_software(event, SOFTWARE_MINOR_FAULTS) ||
	       (event->type == EVENT_HARDWARE &&
		(generic == HARDWARE_INSTRUCTIONS || generic == HARDWARE_BRANCHES));
}

/* Whether its samples say who called, in any form. */
static inline bool event_has_call_chains(const struct event *event)
{
	return event->sample_type & SAMPLE_CALLCHAIN || event->branch_filter & BRANCH_CALL_STACK ||
	       (event->is_off_cpu && event->sample_type & SAMPLE_RAW);
}

/* Whether its branch stacks are a history of branches, not a stack of calls. */
static inline bool event_has_branches(const struct event *event)
{
	return (event->sample_type & SAMPLE_BRANCH_STACK) && !(event->branch_filter & BRANCH_CALL_STACK);
}

/* The index of the event that its branches count for. */
static inline uint32_t event_branches_counted_as(const struct event *event)
{
	return event->timer ? event->timer->counted_as : event->counted_as;
}

/* Whether that history has every taken branch, so that the code between two of them ran straight through. */
static inline bool event_has_all_branches(const struct event *event)
{
	return event_has_branches(event) &&
	       (event->branch_filter & BRANCH_ANY || !(event->branch_filter & BRANCH_SOME_KINDS));
}
