#include "record/wall/waits.h"

#include "base/clock.h"
#include "record/ptrace/call_numbers.h"
#include "record/wall/wait_kinds.h"

enum {
	MOST_PAUSES = 8, /* of blocked time may be left for a wait that is yet to be seen */
	FEW_SLICES = 8,
	HOLDER_LOOKS = 8, /* in a tick, for about so many waits it is asked whether the holder has moved */
	LEAST_QUEUED = MILLISECOND / 4, /* that is worth a sample */
};

static void chain_set(address_chain *chain, const uint64_t *addresses, size_t depth)
{
	chain->count = 0;
	array_for_each (address, addresses, depth)
		vec_push(chain, *address);
}

static bool chains_are_equal(const address_chain *a, const address_chain *b)
{
	return a->count == b->count &&
	       (!a->count || memcmp(a->items, b->items, a->count * sizeof *a->items) == 0);
}

void waits_begin_life(struct traced_thread *thread, uint64_t time, struct task_usage usage)
{
	struct watched_thread *watched = &thread->watched;

	watched->life.time = watched->life.looked_at = time;
	watched->life.usage = usage;
	watched->place.count = 0;
	array_for_each (known, watched->recent, ARRAY_SIZE(watched->recent))
		known->key = 0;
}

static void write_queued(struct wait_watcher *watcher, struct traced_thread *thread, uint64_t least)
{
	lifetime_write_queued(&thread->watched.life, watcher->mappings, thread_sample_id(thread),
			      &thread->watched.place, least);
}

void waits_settle(struct wait_watcher *watcher, struct traced_thread *thread)
{
	struct sample_id id = { thread->task.pid, thread->task.tid, thread->watched.life.time,
				thread->state.processor };

	lifetime_settle(&thread->watched.life, watcher->mappings, id, MOST_PAUSES * watcher->pause);
}

/* Takes a reading, by which any wait is over. Time in the queue after a wait is put where that was. */
static void advance(struct wait_watcher *watcher, struct traced_thread *thread, struct task_usage usage,
		    uint64_t time, int64_t held)
{
	struct watched_thread *watched = &thread->watched;
	bool was_waiting = watched->life.is_waiting;

	lifetime_advance(&watched->life, time, usage, held);
	lifetime_end_wait(&watched->life, time);
	watched->awaited_holder = 0;
	if (was_waiting)
		write_queued(watcher, thread, LEAST_QUEUED);
}

/*
 * A long gap between two looks is shared by the waits on either side of it, unless the thread had many others
 * meanwhile.
 */
static uint64_t note_changed(const struct wait_watcher *watcher, struct lifetime *life,
			     struct task_usage usage, uint64_t time)
{
	return lifetime_note_changed(
		life, time,
		usage.slices - life->usage.slices <= FEW_SLICES ? UINT64_MAX : MOST_PAUSES * watcher->pause);
}

/* A wait during which the holder moves is cut into pieces. `chain` may be empty. */
static void set_holder(struct traced_thread *waiter, pid_t holder, const address_chain *chain)
{
	struct lifetime *life = &waiter->watched.life;
	struct written_wait *wait = &life->current.wait;
	bool is_other = wait->holder &&
			(wait->holder != (uint32_t)holder || (chain->count && wait->holder_chain.count &&
							      !chains_are_equal(chain, &wait->holder_chain)));

	if (is_other) {
		struct written_wait next = { .kind = wait->kind, .goes_on = true, .futex = wait->futex };
		uint64_t looked_at = life->looked_at;

		chain_set(&next.chain, wait->chain.items, wait->chain.count);
		lifetime_end_wait(life, clock_now());
		lifetime_begin_wait(life, next, 0);
		lifetime_note_unchanged(life, looked_at);
	}
	wait->holder = holder;
	if (chain->count)
		chain_set(&wait->holder_chain, chain->items, chain->count);
}

/* The thread that holds the lock for which `waiter` waits, or NULL. */
static struct traced_thread *find_holder(const struct wait_watcher *watcher,
					 const struct traced_thread *waiter)
{
	pid_t owner = waiter->watched.life.current.wait.futex
			      ? wait_read_owner(waiter->task.tid, &waiter->watched.call)
			      : 0;

	return owner ? threads_find(watcher->threads, owner) : NULL;
}

/* A holder that has not run since it was last seen holds the lock there. Otherwise its next stop may tell. */
static void note_holder(struct traced_thread *waiter, struct traced_thread *holder)
{
	const struct watched_thread *watched = &holder->watched;
	bool shares_code = holder->task.pid == waiter->task.pid;
	bool is_placed = shares_code && task_read_usage(&holder->task).slices == watched->place_slices;

	set_holder(waiter, holder->task.tid, is_placed ? &watched->place : &(address_chain){ 0 });
	waiter->watched.awaited_holder = shares_code && !is_placed ? holder->task.tid : 0;
	holder->watched.is_awaited_holder |= waiter->watched.awaited_holder;
}

static void set_place(struct wait_watcher *watcher, struct traced_thread *thread, const uint64_t *chain,
		      size_t depth, uint64_t slices)
{
	struct watched_thread *watched = &thread->watched;
	bool was_awaited = watched->is_awaited_holder;

	chain_set(&watched->place, chain, depth);
	watched->place_slices = slices;
	watched->is_awaited_holder = false;
	for (size_t i = 0; was_awaited && i < watcher->threads->all.count; i++) {
		struct traced_thread *waiter = &watcher->threads->all.items[i];

		if (waiter->watched.awaited_holder != thread->task.tid)
			continue;
		waiter->watched.awaited_holder = 0;
		if (find_holder(watcher, waiter) == thread)
			note_holder(waiter, thread);
	}
}

void waits_note_place(struct wait_watcher *watcher, struct traced_thread *thread, const uint64_t *chain,
		      size_t depth)
{
	set_place(watcher, thread, chain, depth, thread->watched.life.usage.slices);
	write_queued(watcher, thread, watcher->pause);
}

/* The wait goes on. If it is for a lock, a reading shows how much of it the last holder has caused. */
static void look_again(struct wait_watcher *watcher, struct traced_thread *thread, struct task_usage usage,
		       uint64_t time)
{
	struct lifetime *life = &thread->watched.life;
	struct system_call call;

	lifetime_note_unchanged(life, time);
	watcher->held_waits += life->current.wait.holder != 0;
	if (hash_mix(thread->task.tid, time) %
	    (MAX(watcher->held_waits, watcher->held_before) / HOLDER_LOOKS + 1))
		return;
	struct traced_thread *holder = find_holder(watcher, thread);
	if (!holder || task_read_call(&thread->task, &call) != CALL_IS_BLOCKED ||
	    task_read_usage(&thread->task).slices != usage.slices)
		return;
	lifetime_advance(life, time, usage, 0);
	note_holder(thread, holder);
}

static uint64_t wait_key_of(const struct system_call *call)
{
	return hash_mix(hash_mix(call->pc, call->stack_pointer), call->arguments[0]);
}

/* A wait that was over before its stack was read: where it was seen whole before, or without callers. */
static size_t recall_chain(const struct traced_thread *thread, const struct system_call *call,
			   uint64_t *chain)
{
	const struct watched_thread *watched = &thread->watched;

	chain[0] = call->pc;
	array_for_each (known, watched->recent, ARRAY_SIZE(watched->recent)) {
		if (known->key == wait_key_of(call)) {
			memcpy(chain, known->chain.items, known->chain.count * sizeof *chain);
			return known->chain.count;
		}
	}
	return 1;
}

static size_t unwind(struct wait_watcher *watcher, struct traced_thread *thread, const struct cpu_state *cpu,
		     const struct system_call *call, uint64_t *chain)
{
	struct watched_thread *watched = &thread->watched;
	size_t depth = live_unwinder_unwind(watcher->unwinder, cpu, chain, DEEP_MAX_STACK), at = 0;
	uint64_t key = wait_key_of(call);

	while (at + 1 < ARRAY_SIZE(watched->recent) && watched->recent[at].key != key)
		at++;
	struct recent_wait known = { key, watched->recent[at].chain };
	memmove(watched->recent + 1, watched->recent, at * sizeof known);
	chain_set(&known.chain, chain, depth);
	watched->recent[0] = known;
	return depth;
}

/* Begins the wait of a thread that has run since the last reading, if it is blocked now. */
static bool look_anew(struct wait_watcher *watcher, struct traced_thread *thread, struct task_usage before,
		      uint64_t gap)
{
	struct watched_thread *watched = &thread->watched;
	struct system_call call = { .is_32_bit = thread->cut.is_32_bit };
	enum call_reading reading = task_read_call(&thread->task, &call);
	uint64_t chain[DEEP_MAX_STACK];
	size_t depth = 0;

	if (reading == CALL_IS_RUNNING)
		return false;
	if (call_is(&call, (struct call_numbers){ SYS_restart_syscall, 0 }))
		call.number = thread->cut.restarted;
	struct cpu_state cpu = cpu_state_in_call(&call);
	struct sample_id id = thread_sample_id(thread);
	if (reading == CALL_IS_BLOCKED)
		live_unwinder_begin(watcher->unwinder, id, &cpu);
	struct task_usage usage = task_read_usage(&thread->task);
	uint64_t time = clock_now();

	/* A stop that the sampler has yet to hear of is none of the program's waits. */
	thread_read_state(thread, watcher->mappings->writer);
	if (!usage.slices || strchr(watched->is_job_stopped ? "ZX" : "tZX", thread->state.letter) ||
	    (reading == CALL_IS_UNREADABLE && thread->state.is_runnable))
		return false;
	advance(watcher, thread, usage, time, 0);
	watched->was_stopped = false;

	struct written_wait wait = { .kind = watched->is_job_stopped ? WAIT_STOPPED : WAIT_UNKNOWN };
	if (reading == CALL_IS_BLOCKED) {
		mappings_update(watcher->mappings, id, call.pc);
		depth = usage.slices == before.slices ? unwind(watcher, thread, &cpu, &call, chain)
						      : recall_chain(thread, &call, chain);
		call = call_unwrapped(thread->task.tid, &call);
		wait.kind = wait.kind ?: wait_kind_of_call(&call, thread->state.letter == 'D');
		wait.futex = wait.kind == WAIT_FUTEX ? wait_futex_of_call(&call) : 0;
	}
	chain_set(&wait.chain, chain, depth);
	lifetime_begin_wait(&watched->life, wait, gap);
	watched->call = call;
	set_place(watcher, thread, chain, depth, before.slices);

	struct traced_thread *holder = find_holder(watcher, thread);
	if (holder)
		note_holder(thread, holder);
	return true;
}

void waits_begin_tick(struct wait_watcher *watcher, uint64_t pause)
{
	watcher->pause = pause;
	watcher->held_before = watcher->held_waits;
	watcher->held_waits = 0;
}

bool waits_look(struct wait_watcher *watcher, struct traced_thread *thread, struct task_usage usage)
{
	struct watched_thread *watched = &thread->watched;
	struct lifetime *life = &watched->life;
	uint64_t time = clock_now();

	if (life->is_waiting && usage.slices == watched->place_slices) {
		look_again(watcher, thread, usage, time);
		return true;
	}
	uint64_t gap = note_changed(watcher, life, usage, time);
	/* One that was told to stop may first go into a wait that nothing interrupts, as for the disk. */
	bool has_run = thread->is_stopping ? usage.nanoseconds != thread->usage.nanoseconds
					   : usage.slices != life->usage.slices || !watched->was_stopped;
	bool is_blocked = (has_run || watched->is_job_stopped) && look_anew(watcher, thread, usage, gap);
	/* Waits that are seen later have no claim on so long a gap. */
	if (is_blocked && gap > MOST_PAUSES * watcher->pause)
		waits_settle(watcher, thread);
	return is_blocked;
}

/* A thread on a processor stops as soon as it is told to. One in the queue wakes the sampler when it does. */
static int64_t time_held(const struct wait_watcher *watcher, const struct traced_thread *thread,
			 struct task_usage usage, uint64_t time, bool was_asked_for)
{
	uint64_t asked_at = was_asked_for ? thread->watched.asked_at : 0;
	bool was_running = was_asked_for && usage.slices == thread->usage.slices;

	return (int64_t)(time - (was_running ? asked_at : MAX(asked_at, watcher->woken_at)));
}

/*
 * A thread that is stopped in a call that waits may have been blocked in it as the tick came. That is sure if
 * it `was_woken`: it had to be given a processor to stop, and has not been preempted.
 */
static bool find_brief_wait(pid_t tid, bool was_woken, struct written_wait *wait)
{
	struct system_call call;

	if (!cpu_read_call(tid, &call) || call.number < 0)
		return false;
	call = call_unwrapped(tid, &call);
	*wait = (struct written_wait){ .kind = wait_kind_of_call(&call, false),
				       .futex = wait_futex_of_call(&call) };
	return wait->kind == WAIT_FUTEX ? futex_call_waits(&call) : was_woken || wait->kind == WAIT_TIMER;
}

/* Sets the `place` of a stopped thread. */
static bool find_place(struct wait_watcher *watcher, struct traced_thread *thread)
{
	struct sample_id id = thread_sample_id(thread);
	uint64_t chain[DEEP_MAX_STACK];
	struct cpu_state cpu;

	if (!cpu_read(thread->task.tid, &cpu))
		return false;
	mappings_update(watcher->mappings, id, cpu.pc);
	live_unwinder_begin(watcher->unwinder, id, &cpu);
	set_place(watcher, thread, chain,
		  live_unwinder_unwind(watcher->unwinder, &cpu, chain, ARRAY_SIZE(chain)),
		  thread->watched.life.usage.slices);
	return true;
}

/* What a stop for a sample tells of waiting. A thread that was in the queue stops just where it waited. */
static void use_stop(struct wait_watcher *watcher, struct traced_thread *thread, bool may_end_wait,
		     bool was_preempted)
{
	struct watched_thread *watched = &thread->watched;
	struct written_wait wait;
	bool was_queued = watched->life.usage.slices != thread->usage.slices;
	bool ends_wait = may_end_wait && watched->life.had_brief_waits &&
			 find_brief_wait(thread->task.tid, was_queued && !was_preempted, &wait);

	if (!(ends_wait || (was_queued && watched->life.queued >= LEAST_QUEUED)) ||
	    !find_place(watcher, thread))
		return;
	if (ends_wait) {
		chain_set(&wait.chain, watched->place.items, watched->place.count);
		lifetime_add_brief_wait(&watched->life, wait, watcher->pause);
	}
	if (was_queued)
		write_queued(watcher, thread, LEAST_QUEUED);
}

uint64_t waits_note_stop(struct wait_watcher *watcher, struct traced_thread *thread, bool was_asked_for)
{
	struct watched_thread *watched = &thread->watched;
	struct lifetime *life = &watched->life;
	struct task_usage usage = task_read_usage(&thread->task);
	uint64_t time = clock_now(), slices = usage.slices - watched->slices_at_stop;
	bool has_just_woken = life->is_waiting && usage.slices == watched->place_slices + 1;
	uint64_t blocked_since = has_just_woken ? life->waiting_since : 0;

	if (!usage.slices)
		return 0;
	/* This stop is one of them. */
	uint64_t blockings = watched->was_stopped && slices == 1
				     ? 1
				     : task_read_blockings(&thread->task) - watched->blockings;
	uint64_t gap = life->is_waiting ? note_changed(watcher, life, usage, time) : 0;
	advance(watcher, thread, usage, time,
		watched->was_stopped && blockings == 1
			? NEVER_BLOCKED
			: time_held(watcher, thread, usage, time, was_asked_for));
	watched->was_stopped = true;
	watched->blockings += blockings;
	watched->slices_at_stop = usage.slices;
	if (was_asked_for && !watched->is_job_stopped)
		use_stop(watcher, thread, !has_just_woken, blockings != slices);
	if (gap > MOST_PAUSES * watcher->pause)
		waits_settle(watcher, thread);
	return blocked_since;
}

void waits_note_resuming(struct traced_thread *thread)
{
	struct lifetime *life = &thread->watched.life;

	lifetime_advance(life, clock_now(), life->usage, NEVER_BLOCKED);
}

bool waits_date_end_back(const struct wait_watcher *watcher, struct traced_thread *thread)
{
	struct watched_thread *watched = &thread->watched;
	uint64_t end =
		MAX(MAX(watcher->woken_at, watched->life.seen_until), watched->life.time + MILLISECOND);

	if (watched->life.is_waiting && thread->task.tid != thread->task.pid &&
	    clock_now() > end + watcher->pause)
		watched->ended_at = end;
	return watched->ended_at;
}

void waits_end_life(struct wait_watcher *watcher, struct traced_thread *thread, struct task_usage usage)
{
	struct watched_thread *watched = &thread->watched;
	uint64_t time = thread_sample_id(thread).time;

	watched->life.looked_at = MIN(watched->life.looked_at, time);
	if (watched->life.is_waiting)
		note_changed(watcher, &watched->life, usage, time);
	advance(watcher, thread, usage, time, watched->is_leaving ? NEVER_BLOCKED : 0);
	write_queued(watcher, thread, 1);
	lifetime_settle_all(&watched->life, watcher->mappings, thread_sample_id(thread));
}
