/* What each kind of record means for its thread. */
#include "machine/locator.h"
#include "samples/wall/threads.h"

/* The low byte of sched_switch's prev_state, which is 0 if the thread can still run. */
enum { TASK_IN_DISK_SLEEP = 2, TASK_IS_STOPPED = 4 | 8, TASK_STATE_MASK = 0xff };

/* Of a tracepoint's common_flags: the thread that it names was only interrupted. */
enum { IN_INTERRUPT = 0x08 | 0x10 };

struct kernel_id {
	uint32_t id; /* in the first pid namespace */
	uint32_t tid;
};

void tracker_init(struct wall_tracker *tracker, struct wall_method method, const struct machine *machine)
{
	*tracker = (struct wall_tracker){ method, .machine = machine,
					  .threads = TABLE_OF(struct wall_thread, tid),
					  .by_kernel_id = TABLE_OF(struct kernel_id, id) };
}

void tracker_deinit(struct wall_tracker *tracker)
{
	table_for_each (struct wall_thread, thread, &tracker->threads)
		array_for_each (copy, thread->copies, HELD_COUNT)
			free(*copy);
	table_deinit(&tracker->threads);
	table_deinit(&tracker->by_kernel_id);
	vec_deinit(&tracker->stretches);
	vec_deinit(&tracker->holding);
}

void tracker_end_batch(struct wall_tracker *tracker)
{
	VEC(uint8_t *) outdated = { 0 }; /* a waiter may still have to copy its waker's */

	assert(!tracker->stretches.count);
	vec_for_each (index, &tracker->holding) {
		struct wall_thread *thread = table_at(&tracker->threads, *index);

		for (enum held_as as = 0; as < HELD_COUNT; as++) {
			const uint8_t *record = thread->held[as].record;

			if (record == thread->copies[as])
				continue;
			size_t size = record ? record_at(record, tracker->machine->header->swap).size : 0;

			vec_push(&outdated, thread->copies[as]);
			thread->held[as].record = thread->copies[as] =
				record ? memcpy(xmalloc(size), record, size) : NULL;
		}
		thread->is_holding = false;
	}
	tracker->holding.count = 0;
	vec_for_each (copy, &outdated)
		free(*copy);
	vec_deinit(&outdated);
}

/* NULL for the idle task, and for one that has ended: its last moments come after its EXIT record. */
static struct wall_thread *recorded_thread(struct wall_tracker *tracker, uint32_t pid, uint32_t tid,
					   uint32_t cpu)
{
	struct wall_thread *thread = tid && tid != NO_ID ? thread_of(tracker, tid) : NULL;

	if (!thread || thread->has_ended)
		return NULL;
	thread->pid = pid;
	thread->cpu = cpu == NO_ID ? thread->cpu : cpu;
	thread->is_recorded = true;
	return thread;
}

/*
 * What is left of a life that has ended. Sums of waits off the CPU come last, so that is cut at the
 * very end.
 */
static void cut_remainder(struct wall_tracker *tracker, struct wall_thread *thread)
{
	uint64_t life = thread->died - MIN(thread->born, thread->died);

	thread->since = thread->born;
	struct cut_stretch *cut =
		thread_cut(tracker, thread, thread->born + life - MIN(life, thread->accounted),
			   ACTIVITY_UNKNOWN, (struct held_sample){ 0 });
	if (cut)
		cut->is_untimed = true;
}

static void end_thread(struct wall_tracker *tracker, struct wall_thread *thread, uint64_t time)
{
	if (method_goes_by_switches(&tracker->method))
		thread_advance(tracker, thread, time);
	else if (tracker->method.timing == TIMING_END_TO_END)
		thread_cut(tracker, thread, time, ACTIVITY_UNKNOWN, (struct held_sample){ 0 });
	thread->activity = ACTIVITY_NONE;
	thread->has_ended = true;
	thread->died = time;
	for (enum held_as as = 0; as < HELD_COUNT; as++)
		thread_hold(tracker, thread, as, (struct held_sample){ 0 });
}

static void begin_life(struct wall_tracker *tracker, struct wall_thread *thread, uint64_t time,
		       enum activity activity)
{
	if (thread->activity != ACTIVITY_NONE)
		end_thread(tracker, thread, time);
	if (thread->has_ended && tracker->method.timing == TIMING_OFF_CPU)
		cut_remainder(tracker, thread);
	thread_begin(thread, time, activity);
	thread->is_recorded = true;
}

static void take_fork(struct wall_tracker *tracker, const struct task_record *task, uint64_t time)
{
	uint32_t parent =
		task->pid == task->parent_pid ? thread_of(tracker, task->pid)->parent : task->parent_pid;
	struct wall_thread *thread = thread_of(tracker, task->tid);

	begin_life(tracker, thread, time, ACTIVITY_RUNNABLE);
	thread->pid = task->pid;
	thread->parent = parent;
}

static void take_exit(struct wall_tracker *tracker, const struct task_record *task, uint64_t time)
{
	struct wall_thread *thread = table_find(&tracker->threads, &task->tid);

	if (!thread || thread->activity == ACTIVITY_NONE)
		return;
	thread->pid = task->pid;
	thread->is_recorded = true;
	if (method_goes_by_switches(&tracker->method))
		thread_reappear(tracker, thread, time);
	end_thread(tracker, thread, time);
	thread_of(tracker, task->pid)->last_exit = time;
}

/* A thread that calls exec takes over the id of its process, and has no EXIT record under its own. */
static void take_exec(struct wall_tracker *tracker, const struct comm_record *comm, uint64_t time)
{
	struct wall_thread *thread = thread_of(tracker, comm->tid);

	if (thread->has_ended) {
		table_for_each (struct wall_thread, other, &tracker->threads)
			if (other->pid == comm->pid && other->activity != ACTIVITY_NONE)
				end_thread(tracker, other, time);
	}
	if (thread->activity == ACTIVITY_NONE) {
		begin_life(tracker, thread, time, ACTIVITY_RUNNING);
	} else if (method_goes_by_switches(&tracker->method)) {
		thread_reappear(tracker, thread, time);
		thread_advance(tracker, thread, time);
		thread->held[HELD_RUNNING] = (struct held_sample){ 0 };
	}
	thread->pid = comm->pid;
}

/* A process of the recorder's counts as ended, so that a life begins only with its exec. */
static void take_earlier_thread(struct wall_tracker *tracker, const struct comm_record *comm)
{
	if (tracker->method.timing == TIMING_SWITCHES && comm->name.size == strlen(BEFORE_EXEC_NAME) &&
	    !memcmp(comm->name.data, BEFORE_EXEC_NAME, comm->name.size))
		thread_of(tracker, comm->tid)->has_ended = true;
}

static void take_switch(struct wall_tracker *tracker, struct record record, uint64_t time)
{
	struct record_trailer who = record_trailer_parse(tracker->machine->header, record);
	struct wall_thread *thread = recorded_thread(tracker, who.pid, who.tid, who.cpu);

	if (!thread)
		return;
	if (record.misc & MISC_SWITCH_OUT)
		thread_switch_out(tracker, thread, time,
				  record.misc & MISC_SWITCH_PREEMPTED || (thread->held[HELD_LEAVING].record &&
									  thread->kind == WAIT_PROCESSOR));
	else
		thread_switch_in(tracker, thread, time);
}

/* The thread that a tracepoint names beside its own; 0 if that is unknown. */
static uint32_t other_thread(struct wall_tracker *tracker, const struct wall_event *event,
			     const struct sample *sample)
{
	uint64_t own, other;

	if (tracepoint_number(sample->event->tracepoint, event->own_id, sample->raw, &own) &&
	    own != sample->tid && sample->tid && sample->tid != NO_ID) {
		tracker->has_own_ids = true;
		((struct kernel_id *)table_insert(&tracker->by_kernel_id, &(uint32_t){ own }, NULL))->tid =
			sample->tid;
	}
	if (!tracepoint_number(sample->event->tracepoint, event->other_id, sample->raw, &other))
		return 0;
	const struct kernel_id *known = table_find(&tracker->by_kernel_id, &(uint32_t){ other });

	return known ? known->tid : tracker->has_own_ids ? 0 : (uint32_t)other;
}

static enum wait_kind kind_of_state(const struct wall_event *event, const struct sample *sample)
{
	uint64_t state;

	if (!tracepoint_number(sample->event->tracepoint, event->state, sample->raw, &state))
		return WAIT_UNKNOWN;
	return !(state & TASK_STATE_MASK)			 ? WAIT_PROCESSOR
	       : state & TASK_IS_STOPPED			 ? WAIT_STOPPED
	       : (state & TASK_STATE_MASK) == TASK_IN_DISK_SLEEP ? WAIT_DISK
								 : WAIT_UNKNOWN;
}

static void take_leaving(struct wall_tracker *tracker, const struct wall_event *event,
			 const struct sample *sample, struct held_sample held)
{
	struct wall_thread *thread = recorded_thread(tracker, sample->pid, sample->tid, sample->cpu);
	bool tells_times = tracker->method.timing == TIMING_LEAVINGS;

	if (thread) {
		thread_reappear(tracker, thread, held.stamp);
		thread->kind = kind_of_state(event, sample);
		thread_hold(tracker, thread, HELD_LEAVING, held);
		if (tells_times)
			thread_switch_out(tracker, thread, held.stamp, thread->kind == WAIT_PROCESSOR);
	}
	uint32_t next = other_thread(tracker, event, sample);

	if (tells_times && next && !(thread = thread_of(tracker, next))->has_ended) {
		thread_switch_in(tracker, thread, held.stamp);
		thread->since = MAX(thread->since, held.stamp);
	}
}

/* A brief wait is often ended while the thread is still leaving its processor. */
static bool awaits_waking(const struct wall_thread *thread)
{
	bool is_leaving = thread->activity == ACTIVITY_RUNNING && thread->held[HELD_LEAVING].record;

	return !thread->woken && (thread->activity == ACTIVITY_BLOCKED || is_leaving);
}

static void take_waking(struct wall_tracker *tracker, const struct wall_event *event,
			const struct sample *sample, struct held_sample held)
{
	uint32_t woken = other_thread(tracker, event, sample);
	struct wall_thread *thread = table_find(&tracker->threads, &woken);
	uint64_t flags = 0;

	if (!thread || !awaits_waking(thread))
		return;
	thread->woken = held.stamp;
	tracepoint_number(sample->event->tracepoint, event->flags, sample->raw, &flags);
	if (flags & IN_INTERRUPT)
		return;
	const struct wall_thread *waker = table_find(&tracker->threads, &sample->tid);

	if (event_has_call_chains(sample->event))
		thread_hold(tracker, thread, HELD_WAKING, held);
	else if (waker)
		thread_hold(tracker, thread, HELD_WAKING, waker->held[HELD_WAKE_CALL]);
}

/* A sample of the ptrace sampler's. */
static void take_next_in_line(struct wall_tracker *tracker, struct wall_thread *thread, enum event_role role,
			      const struct sample *sample, struct held_sample held)
{
	struct recorded_wait wait = { 0 };

	if (thread->activity == ACTIVITY_NONE)
		thread_begin(thread, held.stamp - MIN(held.stamp, sample->period), ACTIVITY_RUNNING);
	if (role == ROLE_WAIT && !recorded_wait_parse(&wait, sample->raw, tracker->machine->header->swap))
		wait = (struct recorded_wait){ 0 };
	if (!wait.goes_on)
		thread->wait_start = thread->since;
	struct cut_stretch *cut = thread_cut(tracker, thread, time_sum(thread->since, sample->period),
					     role == ROLE_TIMER		   ? ACTIVITY_RUNNING
					     : wait.kind == WAIT_PROCESSOR ? ACTIVITY_RUNNABLE
									   : ACTIVITY_BLOCKED,
					     held);
	if (cut) {
		cut->kind = wait.kind;
		cut->wait_start = thread->wait_start;
	}
}

/* A sample of a recording with --off-cpu, which comes at the end of the time that it stands for. */
static void take_off_cpu(struct wall_tracker *tracker, enum event_role role, struct sample *sample,
			 struct held_sample held)
{
	uint64_t length = role == ROLE_TIMER ? timer_nanoseconds(sample) : sample->period;
	bool is_sum = held.stamp >= OFF_CPU_SUMS_TIME;

	if (role == ROLE_WAIT)
		locator_settle_waiter(tracker->machine, sample, held.stamp);
	if (!sample->tid || sample->tid == NO_ID)
		return;
	struct wall_thread *thread = thread_of(tracker, sample->tid);
	uint64_t start = is_sum ? 0 : held.stamp - MIN(held.stamp, length);

	if (thread->activity == ACTIVITY_NONE && !thread->has_ended)
		thread_begin(thread, is_sum ? tracker->latest : start, ACTIVITY_RUNNING);
	thread->pid = sample->pid;
	thread->cpu = sample->cpu;
	thread->is_recorded = true;
	uint64_t since = thread->since;

	thread->since = is_sum ? thread->born : MAX(since, start);
	struct cut_stretch *cut = thread_cut(tracker, thread, time_sum(thread->since, length),
					     role == ROLE_TIMER ? ACTIVITY_RUNNING : ACTIVITY_BLOCKED, held);
	if (cut)
		cut->is_untimed = is_sum;
	thread->since = is_sum ? since : thread->since;
}

static void take_sample(struct wall_tracker *tracker, struct record record, uint64_t stamp)
{
	struct held_sample held = { record.data, stamp };
	struct wall_thread *thread;
	struct sample sample;

	if (!sample_parse(&sample, tracker->machine->header, record)) {
		tracker->unreadable_samples++;
		return;
	}
	if (sample.event->index >= tracker->method.event_count)
		return;
	const struct wall_event *event = &tracker->method.events[sample.event->index];

	if (event->role == ROLE_BURST)
		vec_push(&tracker->stretches, (struct cut_stretch){ held, .activity = ACTIVITY_BURST });
	else if (event->role == ROLE_LEAVING || event->role == ROLE_SCHED_SWITCH)
		take_leaving(tracker, event, &sample, held);
	else if (event->role == ROLE_WAKING)
		take_waking(tracker, event, &sample, held);
	else if (event->role && tracker->method.timing == TIMING_OFF_CPU)
		take_off_cpu(tracker, event->role, &sample, held);
	else if (!event->role || !(thread = recorded_thread(tracker, sample.pid, sample.tid, sample.cpu)))
		return;
	else if (event->role == ROLE_WAKE_CALL)
		thread_hold(tracker, thread, HELD_WAKE_CALL, held);
	else if (method_goes_by_switches(&tracker->method))
		thread_take_timer(tracker, thread, &sample, held);
	else
		take_next_in_line(tracker, thread, event->role, &sample, held);
}

void tracker_take(struct wall_tracker *tracker, struct record record, uint64_t stamp)
{
	const struct header *header = tracker->machine->header;
	struct task_record task;
	struct comm_record comm;

	/* The records that perf makes up for tasks that were there before have no time. */
	if (!stamp && record.type != RECORD_SAMPLE) {
		if (record.type == RECORD_COMM && comm_record_parse(&comm, header, record))
			take_earlier_thread(tracker, &comm);
		return;
	}
	if (stamp < OFF_CPU_SUMS_TIME)
		tracker->latest = MAX(tracker->latest, stamp);
	if (record.type == RECORD_SAMPLE)
		take_sample(tracker, record, stamp);
	else if (record.type == RECORD_SWITCH || record.type == RECORD_SWITCH_CPU_WIDE) {
		if (tracker->method.timing == TIMING_SWITCHES)
			take_switch(tracker, record, stamp);
	} else if (record.type == RECORD_FORK && task_record_parse(&task, header, record) &&
		   !task.was_running)
		take_fork(tracker, &task, stamp);
	else if (record.type == RECORD_EXIT && task_record_parse(&task, header, record))
		take_exit(tracker, &task, stamp);
	else if (record.type == RECORD_COMM && comm_record_parse(&comm, header, record) && comm.is_exec)
		take_exec(tracker, &comm, stamp);
}

/* Where the return of threads is not recorded, one that has left may have been running since. */
void tracker_finish(struct wall_tracker *tracker)
{
	table_for_each (struct wall_thread, thread, &tracker->threads) {
		if (thread->activity != ACTIVITY_NONE && tracker->method.timing == TIMING_LEAVINGS &&
		    tracker->without_return)
			thread_reappear(tracker, thread, tracker->latest);
		if (thread->activity != ACTIVITY_NONE)
			end_thread(tracker, thread, tracker->latest);
		if (thread->has_ended && tracker->method.timing == TIMING_OFF_CPU)
			cut_remainder(tracker, thread);
	}
}
