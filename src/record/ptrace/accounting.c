#include "record/ptrace/accounting.h"

#include <sys/ptrace.h>

#include "base/clock.h"
#include "base/text.h"
#include "record/ptrace/cpu.h"

enum {
	PAUSE_FACTOR = 8, /* between ticks the sampler pauses this many times as long as one took */
	IDLE_AFTER = 30 * MILLISECOND,
	IDLE_LOOKS = 32, /* how many idle threads are looked at in a tick; if there are more, they rotate */
	/* One sample stands for no more CPU time than so many pauses, plus a wait for a processor. */
	MOST_PAUSES = 8,
	USUAL_WAIT = 10 * MILLISECOND,
	SYSTEM_TIME_STEP = 10 * MILLISECOND,
};

struct error *accounting_open(struct accounting *accounting, const char *path, struct written_event event)
{
	*accounting = (struct accounting){ .interval = SECOND / event.frequency };
	mappings_init(&accounting->mappings, &accounting->writer, written_event_has_data_mappings(&event));
	return writer_open(&accounting->writer, path, event);
}

static struct sample_id sample_id_of(const struct traced_thread *thread)
{
	return (struct sample_id){ thread->task.pid, thread->task.tid, clock_now(), thread->state.processor };
}

static void read_state(struct accounting *accounting, struct traced_thread *thread)
{
	struct task_state state = task_read_state(&thread->task);

	thread->state.is_runnable = false;
	if (!state.is_there)
		return;
	if (!text_equal(state.name, thread->state.name))
		writer_name(&accounting->writer, sample_id_of(thread), state.name, false);
	thread->state = state;
}

/* Writes the thread's CPU time up to `until`, for which there is no stop, as unsampled. */
static void write_unsampled(struct accounting *accounting, struct traced_thread *thread, uint64_t until)
{
	if (until <= thread->accounted || !accounting->has_started)
		return;
	uint64_t address =
		mappings_pseudo_address(&accounting->mappings, sample_id_of(thread), MAPPING_UNSAMPLED);
	writer_sample(&accounting->writer, sample_id_of(thread),
		      &(struct written_sample){ address, until - thread->accounted, .chain = &address,
						.depth = 1 });
	accounting->accounted += until - thread->accounted;
	thread->accounted = until;
}

static void write_remainder(struct accounting *accounting, struct traced_thread *thread)
{
	read_state(accounting, thread);
	write_unsampled(accounting, thread, task_read_usage(&thread->task).nanoseconds);
}

void accounting_finish(struct accounting *accounting)
{
	vec_for_each (thread, &accounting->threads) {
		write_remainder(accounting, thread);
		task_deinit(&thread->task);
	}
	vec_deinit(&accounting->threads);
	mappings_deinit(&accounting->mappings);
}

static struct traced_thread *find_thread(struct accounting *accounting, pid_t tid)
{
	vec_for_each (thread, &accounting->threads)
		if (thread->task.tid == tid)
			return thread;
	return NULL;
}

/* A new thread's first stop may be reported before its parent's, so it is /proc that tells whose it is. */
struct traced_thread *accounting_thread(struct accounting *accounting, pid_t tid)
{
	struct traced_thread *thread = find_thread(accounting, tid);

	if (thread)
		return thread;
	thread = vec_add(&accounting->threads);
	task_init(&thread->task, tid);
	if (accounting->has_started)
		writer_fork(&accounting->writer, sample_id_of(thread), thread->task.parent);
	return thread;
}

static void remove_thread(struct accounting *accounting, struct traced_thread *thread)
{
	writer_exit(&accounting->writer, sample_id_of(thread));
	if (thread->task.pid == thread->task.tid)
		mappings_forget(&accounting->mappings, thread->task.pid);
	task_deinit(&thread->task);
	*thread = accounting->threads.items[--accounting->threads.count];
}

void accounting_note_leaving(struct traced_thread *thread)
{
	thread->usage = task_read_usage(&thread->task);
}

void accounting_note_exit(struct accounting *accounting, pid_t tid)
{
	struct traced_thread *thread = find_thread(accounting, tid);

	if (!thread)
		return;
	write_remainder(accounting, thread);
	remove_thread(accounting, thread);
}

void accounting_note_exec(struct accounting *accounting, pid_t tid, pid_t former)
{
	struct traced_thread *thread = accounting_thread(accounting, tid),
			     *caller = find_thread(accounting, former);
	struct task_usage usage = task_read_usage(&thread->task);

	write_unsampled(accounting, thread, thread->usage.nanoseconds);
	if (caller)
		write_unsampled(accounting, caller, usage.nanoseconds);
	thread->accounted = usage.nanoseconds;
	thread->accounted_in_kernel = 0;
	thread->state = task_read_state(&thread->task);
	thread->is_idle = false;
	writer_name(&accounting->writer, sample_id_of(thread), thread->state.name, true);
	mappings_forget(&accounting->mappings, tid);
	accounting->has_started = true;
	if (caller && caller != thread)
		remove_thread(accounting, caller);
}

/*
 * How much more time a sample inside a system call may get. Stops land in calls too often: one that the
 * thread was woken from, one in which its time slice ended, or one that it entered while the interrupt was on
 * its way. So calls get no more than the kernel's own estimate of system time. That estimate comes late,
 * which is allowed for unless the thread was waiting for a processor. The same goes for page faults.
 */
static uint64_t left_for_kernel(const struct traced_thread *thread, bool was_waiting)
{
	uint64_t allowed = thread->state.system_nanoseconds + (was_waiting ? 0 : SYSTEM_TIME_STEP);

	return allowed - MIN(allowed, thread->accounted_in_kernel);
}

/* A repeated string operation resumes too, and so does an instruction that faulted only in the hypervisor. */
static bool is_after_page_fault(struct accounting *accounting, struct traced_thread *thread,
				const struct cpu_state *cpu)
{
	uint64_t before = thread->page_faults;
	bool may_be = accounting->writer.event.is_deep && cpu->is_resuming && !cpu->is_in_system_call;

	if (may_be)
		read_state(accounting, thread);
	thread->page_faults = thread->state.page_faults;
	return may_be && thread->page_faults != before;
}

/* A page fault is a frame of its own. Its instruction is then entered one byte on, as if it had made a call.
 */
static void write_stop(struct accounting *accounting, struct traced_thread *thread,
		       const struct cpu_state *cpu, uint64_t period, bool is_in_fault)
{
	struct sample_id id = sample_id_of(thread);
	uint64_t chain[DEEP_MAX_STACK];
	struct written_sample sample = {
		cpu->pc, period, chain, is_in_fault, cpu->registers, cpu->is_32_bit
	};

	mappings_update(&accounting->mappings, id, cpu->pc);
	if (accounting->unwinder)
		sample.depth += live_unwinder_unwind(accounting->unwinder, id, cpu, chain + is_in_fault,
						     ARRAY_SIZE(chain) - is_in_fault);
	else if (accounting->writer.event.has_call_chains)
		sample.depth = cpu_walk_frames(thread->task.tid, cpu, chain);
	if (is_in_fault) {
		sample.address = chain[0] =
			mappings_pseudo_address(&accounting->mappings, id, MAPPING_PAGE_FAULT);
		sample.registers = NULL;
		chain[1] = cpu->pc + 1;
	}
	writer_sample(&accounting->writer, id, &sample);
	accounting->accounted += period;
	thread->accounted += period;
	if (thread->round)
		bursts_take(accounting->bursts, thread->round, id, thread->state.name);
}

void accounting_sample(struct accounting *accounting, struct traced_thread *thread)
{
	struct task_usage usage = task_read_usage(&thread->task);
	uint64_t period = accounting->interval, longest = MOST_PAUSES * accounting->pause + USUAL_WAIT;
	bool was_waiting = usage.slices != thread->usage.slices;
	struct cpu_state cpu;

	thread->usage = usage;
	if (usage.slices) {
		write_unsampled(accounting, thread, usage.nanoseconds - MIN(usage.nanoseconds, longest));
		period = usage.nanoseconds - thread->accounted;
	}
	if (!cpu_read(thread->task.tid, &cpu))
		return;
	bool is_in_fault = is_after_page_fault(accounting, thread, &cpu);
	/* A fill of fresh memory always looks so. What is not the kernel's share of it is its own. */
	if (is_in_fault && cpu_is_repeating(thread->task.tid, &cpu))
		is_in_fault = period <= left_for_kernel(thread, false);
	else if (cpu.is_in_system_call || is_in_fault)
		period = MIN(period, left_for_kernel(thread, was_waiting));
	if (period < accounting->interval / 2)
		return;
	write_stop(accounting, thread, &cpu, period, is_in_fault);
	thread->accounted_in_kernel += cpu.is_in_system_call || is_in_fault ? period : 0;
}

/* One that has not run since its last stop is left alone, or it would never get back to sleep. */
static void stop_if_running(struct accounting *accounting, struct traced_thread *thread, uint64_t time)
{
	struct task_usage usage = task_read_usage(&thread->task);

	if (usage.slices && usage.slices == thread->usage.slices &&
	    usage.nanoseconds == thread->usage.nanoseconds) {
		thread->is_idle = time - thread->ran_at > IDLE_AFTER;
		return;
	}
	thread->usage = usage;
	thread->ran_at = time;
	thread->round = 0;
	thread->is_idle = false;
	read_state(accounting, thread);
	thread->is_stopping =
		thread->state.is_runnable && ptrace(PTRACE_INTERRUPT, thread->task.tid, 0L, 0L) == 0;
}

/* If more threads were stopped at this tick than a round may have, a different lot is taken each time. */
static void start_round(struct accounting *accounting, uint64_t time)
{
	uint64_t round = bursts_start_round(accounting->bursts, time, accounting->accounted),
		 first = hash_mix(round, time) / 2;
	size_t count = accounting->threads.count, taken = 0;

	for (size_t i = 0; round && i < count && taken < BURSTS_IN_A_ROUND; i++) {
		struct traced_thread *thread = &accounting->threads.items[(first + i) % count];

		if (thread->is_stopping && thread->ran_at == time) {
			thread->round = round;
			taken++;
		}
	}
}

/* Ticks are uneven, or they would keep step with a program that has a rhythm. */
uint64_t accounting_tick(struct accounting *accounting)
{
	uint64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID), time = clock_now();
	size_t stride = accounting->threads.count / IDLE_LOOKS + 1, turn = accounting->ticks++ % stride;

	for (size_t i = 0; accounting->has_started && i < accounting->threads.count; i++) {
		struct traced_thread *thread = &accounting->threads.items[i];

		if (!thread->is_stopping && (!thread->is_idle || i % stride == turn))
			stop_if_running(accounting, thread, time);
	}
	if (accounting->bursts)
		start_round(accounting, time);
	uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
	uint64_t pause = MAX(accounting->interval, PAUSE_FACTOR * cost);
	/* The stops that follow also stand for a long pause that may have come before. */
	accounting->pause = MAX(pause, accounting->pause / 2);
	return clock_now() + pause * 3 / 4 + hash_mix(0, time) % (pause / 2);
}
