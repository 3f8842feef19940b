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
	mappings_init(&accounting->mappings, &accounting->writer, event.registers != 0);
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

static void write_sample(struct accounting *accounting, struct traced_thread *thread,
			 struct written_sample *sample)
{
	writer_sample(&accounting->writer, sample_id_of(thread), sample);
	thread->accounted += sample->period;
}

/* Writes the thread's CPU time up to `until`, for which there is no stop, as unsampled. */
static void write_unsampled(struct accounting *accounting, struct traced_thread *thread, uint64_t until)
{
	if (until <= thread->accounted || !accounting->has_started)
		return;
	uint64_t address = mappings_unsampled(&accounting->mappings, sample_id_of(thread));
	write_sample(accounting, thread,
		     &(struct written_sample){ address, until - thread->accounted, .chain = &address,
					       .depth = 1 });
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
	thread->accounted_in_calls = 0;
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
 * which is allowed for unless the thread was waiting for a processor.
 */
static uint64_t left_for_calls(const struct traced_thread *thread, bool was_waiting)
{
	uint64_t allowed = thread->state.system_nanoseconds + (was_waiting ? 0 : SYSTEM_TIME_STEP);

	return allowed - MIN(allowed, thread->accounted_in_calls);
}

void accounting_sample(struct accounting *accounting, struct traced_thread *thread)
{
	struct task_usage usage = task_read_usage(&thread->task);
	uint64_t chain[MAX_CHAIN], period = accounting->interval,
				   longest = MOST_PAUSES * accounting->pause + USUAL_WAIT;
	bool was_waiting = usage.slices != thread->usage.slices;
	struct cpu_state cpu;

	thread->usage = usage;
	if (usage.slices) {
		write_unsampled(accounting, thread, usage.nanoseconds - MIN(usage.nanoseconds, longest));
		period = usage.nanoseconds - thread->accounted;
	}
	if (!cpu_read(thread->task.tid, &cpu))
		return;
	if (cpu.is_in_system_call)
		period = MIN(period, left_for_calls(thread, was_waiting));
	if (period < accounting->interval / 2)
		return;
	struct written_sample sample = { cpu.pc, period, chain, 0, cpu.registers, cpu.is_32_bit };
	if (accounting->writer.event.has_call_chains)
		sample.depth = cpu_walk_frames(thread->task.tid, &cpu, chain);
	mappings_update(&accounting->mappings, sample_id_of(thread), cpu.pc);
	write_sample(accounting, thread, &sample);
	thread->accounted_in_calls += cpu.is_in_system_call ? period : 0;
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
	thread->is_idle = false;
	read_state(accounting, thread);
	thread->is_stopping =
		thread->state.is_runnable && ptrace(PTRACE_INTERRUPT, thread->task.tid, 0L, 0L) == 0;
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
	uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
	uint64_t pause = MAX(accounting->interval, PAUSE_FACTOR * cost);
	/* The stops that follow also stand for a long pause that may have come before. */
	accounting->pause = MAX(pause, accounting->pause / 2);
	return clock_now() + pause * 3 / 4 + hash_mix(0, time) % (pause / 2);
}
