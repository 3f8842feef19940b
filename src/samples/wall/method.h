/* What a recording has to tell elapsed time by: the part that each of its events plays. */
#pragma once

#include "perfdata/records/sample.h"
#include "perfdata/tracepoints/tracepoint.h"

enum event_role {
	ROLE_NONE,
	ROLE_TIMER, /* tells where a thread runs */
	ROLE_LEAVING, /* context-switches: tells where it leaves the processor */
	ROLE_SCHED_SWITCH, /* the same, with its state and the thread that comes next */
	ROLE_WAKING, /* sched_waking, or else sched_wakeup */
	ROLE_WAKE_CALL, /* a call of futex: tells where a waker is, if its wakings do not */
	ROLE_WAIT, /* a whole wait with its length: perf's --off-cpu, or the ptrace sampler's */
	ROLE_BURST,
};

struct wall_event {
	enum event_role role;
	/* What its samples become. The second is for those whose stack was unwound on the way. */
	struct event as_recorded, unwound;
	const struct tracepoint_field *flags, *own_id, *other_id, *state; /* each may be NULL */
};

struct wall_method {
	enum wall_timing {
		TIMING_SWITCHES, /* SWITCH records say when a thread leaves and comes back */
		TIMING_LEAVINGS, /* samples say when it leaves, and perhaps when it comes back */
		TIMING_OFF_CPU, /* waits have their lengths, and the short ones no time */
		TIMING_END_TO_END, /* the ptrace sampler's: each sample starts where the last one ended */
	} timing;
	bool has_timer, has_leavings;
	bool lacks_some_leavings; /* only some of the switches were sampled */
	struct wall_event *events; /* by index, for those that the header had at the start */
	size_t event_count;
	const struct event *unsampled; /* of the stretches that no sample speaks for */
};

static inline bool method_goes_by_switches(const struct wall_method *method)
{
	return method->timing == TIMING_SWITCHES || method->timing == TIMING_LEAVINGS;
}

/* Whether `hotlens run --wall` made it. */
bool header_is_of_wall_run(const struct header *header);

/* Whether wall_event_add() would succeed. */
bool header_tells_waits(const struct header *header);

/* Adds the event of the stretches. `name` is the recording's, for the error. */
MUST_USE struct error *wall_event_add(struct header *header, const char *name);

/* After that, and after any merging of events. It lies in the header's arena. */
struct wall_method wall_method_of(struct header *header);

/* The CPU time that a sample of a timer stands for; 0 if that is unknown. */
uint64_t timer_nanoseconds(const struct sample *sample);
