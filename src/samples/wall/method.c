#include "samples/wall/method.h"

#include "base/clock.h"
#include "base/text.h"
#include "perfdata/header/pmu.h"
#include "samples/stretch.h"

static bool is_tracepoint(const struct event *event, const char *name)
{
	size_t length = strlen(name);

	return event->type == EVENT_TRACEPOINT && text_starts_with(event->recorded_name, name) &&
	       strchr(":/", event->recorded_name[length]);
}

static bool is_sched_switch(const struct event *event)
{
	return is_tracepoint(event, "sched:sched_switch");
}

static bool is_sched_waking(const struct event *event)
{
	return is_tracepoint(event, "sched:sched_waking");
}

static bool is_sched_wakeup(const struct event *event)
{
	return is_tracepoint(event, "sched:sched_wakeup");
}

/* A switch happens in the kernel, so an event that leaves that out has no samples. */
static bool is_leaving(const struct event *event)
{
	return (event_is_software(event, SOFTWARE_CONTEXT_SWITCHES) || is_sched_switch(event)) &&
	       !event->excludes_kernel;
}

static bool is_every_leaving(const struct event *event)
{
	return is_leaving(event) && !event->is_frequency && event->period <= 1;
}

static bool is_ptrace_wait(const struct event *event)
{
	return event->type == EVENT_SOFTWARE && event->sample_type & SAMPLE_RAW && !is_leaving(event) &&
	       text_equal(event->recorded_name, PTRACE_WAITS_NAME);
}

static bool is_off_cpu(const struct event *event)
{
	return event->is_off_cpu;
}

static bool records_switches(const struct event *event)
{
	return event->records_switches;
}

static bool is_timer(const struct event *event)
{
	return (event_is_clock(event) || pmu_counts_cycles(event)) && event->period;
}

static const struct event *first_event(const struct header *header, bool (*test)(const struct event *))
{
	vec_for_each (event, &header->events)
		if (!(*event)->is_wall && test(*event))
			return *event;
	return NULL;
}

static bool is_of_wall_run(const struct event *event)
{
	return is_ptrace_wait(event) ||
	       (is_leaving(event) && text_equal(event->recorded_name, PERF_WAITS_NAME));
}

bool header_is_of_wall_run(const struct header *header)
{
	return first_event(header, is_of_wall_run);
}

bool header_tells_waits(const struct header *header)
{
	return header->is_timed &&
	       (first_event(header, records_switches) || first_event(header, is_every_leaving) ||
		first_event(header, is_off_cpu) || first_event(header, is_ptrace_wait));
}

struct error *wall_event_add(struct header *header, const char *name)
{
	if (!header_tells_waits(header))
		return error_create(
			"%s does not tell when threads waited, so it has no elapsed time to show. "
			"Record with `hotlens run --wall`, or with perf's --switch-events or --off-cpu",
			name);
	bool has_chains = header_has_call_chains(header);
	struct event *wall = arena_new(&header->arena, struct event);
	const struct event *first = header->events.items[0], *timer = first_event(header, is_timer);

	*wall = (struct event){
		.name = WALL_EVENT_NAME,
		.recorded_name = WALL_EVENT_NAME,
		.index = header->events.count,
		.counted_as = header->events.count,
		.leader = header->events.count,
		.group_size = 1,
		.type = EVENT_SOFTWARE,
		.config = SOFTWARE_CPU_CLOCK,
		.sample_type = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_PERIOD |
			       (has_chains ? SAMPLE_CALLCHAIN : 0),
		.max_stack = UINT16_MAX,
		.precision = PRECISION_NEXT,
		.excludes_kernel = timer && timer->excludes_kernel,
		.is_wall = true,
		.time_at = first->time_at,
	};
	vec_push(&header->events, wall);
	header->wall = wall;
	return NULL;
}

/* Of two events that sample each switch, the one with callers says more. */
static const struct event *best_leaving(const struct header *header)
{
	const struct event *best = NULL;
	unsigned most = 0;

	vec_for_each (entry, &header->events) {
		const struct event *event = *entry;
		unsigned worth = 1 + 4 * is_every_leaving(event) + 2 * event_has_call_chains(event) +
				 is_sched_switch(event);

		if (is_leaving(event) && worth > most) {
			best = event;
			most = worth;
		}
	}
	return best;
}

static void describe_event(struct wall_event *described, const struct event *event,
			   const struct header *header)
{
	struct event *twin = &described->as_recorded;

	*twin = *event;
	if (event->is_traced) {
		twin->timer = header->wall;
		return;
	}
	twin->name = header->wall->name;
	twin->counted_as = header->wall->counted_as;
	twin->sample_type |= header->wall->sample_type & SAMPLE_CALLCHAIN;
	if (event_has_branches(event))
		twin->sample_type &= ~(uint64_t)SAMPLE_BRANCH_STACK;
	twin->is_wall = true;
	twin->is_off_cpu = false;
	described->unwound = *twin;
	described->unwound.has_unwound_chains = true;
	described->unwound.has_link_in_chains = false;
	described->unwound.link_register = 0;
	described->unwound.max_stack = UINT16_MAX;
	described->flags = tracepoint_field(event->tracepoint, "common_flags");
	described->own_id = tracepoint_field(event->tracepoint, "common_pid");
	described->other_id =
		tracepoint_field(event->tracepoint, is_sched_switch(event) ? "next_pid" : "pid");
	described->state = tracepoint_field(event->tracepoint, "prev_state");
}

static enum wall_timing timing_of(const struct header *header)
{
	if (first_event(header, is_ptrace_wait))
		return TIMING_END_TO_END;
	if (first_event(header, is_off_cpu) && !first_event(header, is_every_leaving))
		return TIMING_OFF_CPU;
	return first_event(header, records_switches) ? TIMING_SWITCHES : TIMING_LEAVINGS;
}

struct wall_method wall_method_of(struct header *header)
{
	struct wall_method method = { timing_of(header),
				      .events = arena_array(&header->arena, struct wall_event,
							    header->events.count),
				      .event_count = header->events.count, .unsampled = header->wall };
	bool goes_by_switches = method_goes_by_switches(&method);
	const struct event *timer = first_event(header, is_timer), *leaving = best_leaving(header),
			   *waking = first_event(header, is_sched_waking)
					     ?: first_event(header, is_sched_wakeup);

	method.has_timer = timer;
	method.has_leavings = leaving;
	method.lacks_some_leavings = goes_by_switches && leaving && !is_every_leaving(leaving);
	vec_for_each (entry, &header->events) {
		const struct event *event = *entry;
		struct wall_event *described = &method.events[event->index];

		if (event->is_traced)
			described->role = ROLE_BURST;
		else if (timer && event->counted_as == timer->counted_as)
			described->role = ROLE_TIMER;
		else if (!goes_by_switches)
			described->role = event->is_off_cpu || is_ptrace_wait(event) ? ROLE_WAIT : ROLE_NONE;
		else if (event == leaving)
			described->role = is_sched_switch(event) ? ROLE_SCHED_SWITCH : ROLE_LEAVING;
		else if (event == waking)
			described->role = ROLE_WAKING;
		else if (waking && !event_has_call_chains(waking) && is_tracepoint(event, WAKE_CALLS_NAME))
			described->role = ROLE_WAKE_CALL;
		if (described->role)
			describe_event(described, event, header);
	}
	return method;
}

uint64_t timer_nanoseconds(const struct sample *sample)
{
	if (event_is_clock(sample->event))
		return sample->period;
	return sample->event->is_frequency ? SECOND / sample->event->period : 0;
}
