#include "record/ptrace/accounting.h"

#include <sys/ptrace.h>

#include "base/text.h"
#include "record/clock.h"
#include "record/ptrace/cpu.h"

enum {
	REST_FACTOR = 8, /* between ticks the sampler rests at least this many times as long as one took */
	IDLE_AFTER = 30 * MILLISECOND,
	IDLE_LOOKS = 32, /* at a tick; more idle threads than these take turns */
	/* A stop speaks for no more CPU time than so many rests, and a wait for a processor. */
	MOST_RESTS = 8,
	USUAL_WAIT = 10 * MILLISECOND,
	SYSTEM_TIME_STEP = 10 * MILLISECOND,
};

struct error *accounting_open(struct accounting *accounting, const char *path, struct written_event event)
{
	*accounting = (struct accounting){ .interval = SECOND / event.frequency };
	mappings_init(&accounting->mappings, &accounting->writer, event.registers != 0);
	return writer_open(&accounting->writer, path, event);
}

static struct sample_id origin_of(const struct thread *thread)
{
	return (struct sample_id){ thread->task.pid, thread->task.tid, clock_now(), thread->state.processor };
}

static void read_state(struct accounting *accounting, struct thread *thread)
{
	struct task_state state = task_read_state(&thread->task);

	thread->state.is_runnable = false;
	if (!state.is_there)
		return;
	if (!text_equal(state.name, thread->state.name))
		writer_name(&accounting->writer, origin_of(thread), state.name, false);
	thread->state = state;
}

static void charge(struct accounting *accounting, struct thread *thread, struct written_sample *sample)
{
	writer_sample(&accounting->writer, origin_of(thread), sample);
	thread->charged += sample->period;
}

/* Gives up on finding where the thread's time went, until it had used `until`. */
static void write_off(struct accounting *accounting, struct thread *thread, uint64_t until)
{
	if (until <= thread->charged || !accounting->has_started)
		return;
	uint64_t address = mappings_unsampled(&accounting->mappings, origin_of(thread));
	charge(accounting, thread,
	       &(struct written_sample){ address, until - thread->charged, .chain = &address, .depth = 1 });
}

static void settle(struct accounting *accounting, struct thread *thread)
{
	read_state(accounting, thread);
	write_off(accounting, thread, task_read_usage(&thread->task).nanoseconds);
}

void accounting_finish(struct accounting *accounting)
{
	vec_for_each (thread, &accounting->threads) {
		settle(accounting, thread);
		task_deinit(&thread->task);
	}
	vec_deinit(&accounting->threads);
	mappings_deinit(&accounting->mappings);
}

static struct thread *find_thread(struct accounting *accounting, pid_t tid)
{
	vec_for_each (thread, &accounting->threads)
		if (thread->task.tid == tid)
			return thread;
	return NULL;
}

/* A new thread's first stop may be reported before its parent's, so it is /proc that tells whose it is. */
struct thread *accounting_thread(struct accounting *accounting, pid_t tid)
{
	struct thread *thread = find_thread(accounting, tid);

	if (thread)
		return thread;
	thread = vec_add(&accounting->threads);
	task_init(&thread->task, tid);
	if (accounting->has_started)
		writer_fork(&accounting->writer, origin_of(thread), thread->task.parent);
	return thread;
}

static void remove_thread(struct accounting *accounting, struct thread *thread)
{
	writer_exit(&accounting->writer, origin_of(thread));
	if (thread->task.pid == thread->task.tid)
		mappings_forget(&accounting->mappings, thread->task.pid);
	task_deinit(&thread->task);
	*thread = accounting->threads.items[--accounting->threads.count];
}

void accounting_note_leaving(struct thread *thread)
{
	thread->usage = task_read_usage(&thread->task);
}

void accounting_note_exit(struct accounting *accounting, pid_t tid)
{
	struct thread *thread = find_thread(accounting, tid);

	if (!thread)
		return;
	settle(accounting, thread);
	remove_thread(accounting, thread);
}

void accounting_note_exec(struct accounting *accounting, pid_t tid, pid_t former)
{
	struct thread *thread = accounting_thread(accounting, tid), *caller = find_thread(accounting, former);
	struct task_usage usage = task_read_usage(&thread->task);

	write_off(accounting, thread, thread->usage.nanoseconds);
	if (caller)
		write_off(accounting, caller, usage.nanoseconds);
	thread->charged = usage.nanoseconds;
	thread->charged_to_calls = 0;
	thread->state = task_read_state(&thread->task);
	thread->is_idle = false;
	writer_name(&accounting->writer, origin_of(thread), thread->state.name, true);
	mappings_forget(&accounting->mappings, tid);
	accounting->has_started = true;
	if (caller && caller != thread)
		remove_thread(accounting, caller);
}

/*
 * Stops are drawn to system calls: one that the thread was woken from, one in which the kernel saw that its
 * turn was over, or one that it entered while the interrupt was on its way. So calls get no more than the
 * kernel's own estimate of system time, and the rest is kept for a stop elsewhere. That estimate comes late,
 * which is allowed for unless the thread was waiting for a processor.
 */
static uint64_t left_for_calls(const struct thread *thread, bool was_waiting)
{
	uint64_t allowed = thread->state.system_nanoseconds + (was_waiting ? 0 : SYSTEM_TIME_STEP);

	return allowed - MIN(allowed, thread->charged_to_calls);
}

void accounting_sample(struct accounting *accounting, struct thread *thread)
{
	struct task_usage usage = task_read_usage(&thread->task);
	uint64_t chain[MAX_CHAIN], period = accounting->interval,
				   longest = MOST_RESTS * accounting->rest + USUAL_WAIT;
	bool was_waiting = usage.turns != thread->usage.turns;
	struct cpu_state cpu;

	thread->usage = usage;
	if (usage.turns) {
		write_off(accounting, thread, usage.nanoseconds - MIN(usage.nanoseconds, longest));
		period = usage.nanoseconds - thread->charged;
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
	mappings_update(&accounting->mappings, origin_of(thread), cpu.pc);
	charge(accounting, thread, &sample);
	thread->charged_to_calls += cpu.is_in_system_call ? period : 0;
}

/* One that has not run since its last stop is left alone, or it would never get back to sleep. */
static void stop_if_running(struct accounting *accounting, struct thread *thread, uint64_t time)
{
	struct task_usage usage = task_read_usage(&thread->task);

	if (usage.turns && usage.turns == thread->usage.turns &&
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
		struct thread *thread = &accounting->threads.items[i];

		if (!thread->is_stopping && (!thread->is_idle || i % stride == turn))
			stop_if_running(accounting, thread, time);
	}
	uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
	uint64_t rest = MAX(accounting->interval, REST_FACTOR * cost);
	/* The stops that follow also speak for the long rest that may have come before. */
	accounting->rest = MAX(rest, accounting->rest / 2);
	return clock_now() + rest * 3 / 4 + hash_mix(0, time) % (rest / 2);
}
