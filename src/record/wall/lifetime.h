/*
 * Divides the life of a traced thread, and writes its waits. While a thread is off the processor, the
 * kernel's counts of its time on one and in the queue for one are exact. So between two such readings the
 * rest is known too: it was blocked, or the sampler held it.
 *
 * A wait that was seen at two ticks, with no run between them, has surely lasted so long. The remaining
 * blocked time is pooled, and now and then shared out over the waits that were seen. Each has a claim of half
 * the time from the tick before it and half that to the tick after it, however short it was: the chance of
 * being seen is what measures a short wait. Time that those cannot speak for is a wait of no kind, in
 * "[unsampled]".
 *
 * Waits of microseconds are seen far less often than is their due: they are over before the sampler has
 * woken, and while it has a processor there is less contention. The count of time slices tells when a thread
 * had such waits, and so how much of the pool is theirs alone.
 */
#pragma once

#include "base/clock.h"
#include "record/ptrace/mappings.h"
#include "record/ptrace/task.h"

/* Waits are settled so often: the longer, the fairer their shares, and the less exact their times. */
enum { SETTLING_INTERVAL = 50 * MILLISECOND };

/* In the order in which they are served from the pool. */
enum wait_class {
	CLASS_LONG, /* it lasted from tick to tick, and gets its claim */
	CLASS_BRIEF, /* these share the time between readings that had only brief waits */
	CLASS_MIDDLE, /* these share the rest */
	WAIT_CLASSES,
};

struct seen_wait {
	struct written_wait wait;
	uint64_t weight; /* its claim on the pool */
	enum wait_class group;
	uint64_t ended_at; /* when that was noticed; or 0 */
};

struct lifetime {
	uint64_t time; /* of the last reading */
	struct task_usage usage;
	bool is_waiting;
	struct seen_wait current; /* if it `is_waiting` */
	uint64_t waiting_since; /* likewise */
	uint64_t seen_until; /* `current` had not ended by then */
	uint64_t looked_at;
	uint64_t queued; /* not yet written */
	bool had_brief_waits; /* and no others, between the last two readings */
	int64_t overhead; /* brief holds, which go into samples of CPU time as perf's interrupts do */

	/* Private. */
	VEC(struct seen_wait) ended;
	int64_t pool, brief_pool; /* the second is a part of the first */
	uint64_t stopped; /* not yet written */
};

void lifetime_deinit(struct lifetime *life);

/* A tick found that the thread has not run since the last reading. */
void lifetime_note_unchanged(struct lifetime *life, uint64_t time);

/* A tick found that it has. Returns the time since the look before, up to `longest`. */
uint64_t lifetime_note_changed(struct lifetime *life, uint64_t time, uint64_t longest);

enum { NEVER_BLOCKED = -1 };

/* Takes a reading. `held` is how much of the time since the last the sampler held it, or NEVER_BLOCKED. */
void lifetime_advance(struct lifetime *life, uint64_t time, struct task_usage usage, int64_t held);

/* These follow a reading. The first takes over the chains of `wait`. */
void lifetime_begin_wait(struct lifetime *life, struct written_wait wait, uint64_t gap);
void lifetime_end_wait(struct lifetime *life, uint64_t time);

/* Adds a wait of which only the end was seen, if the thread `had_brief_waits`. It takes over the chains. */
void lifetime_add_brief_wait(struct lifetime *life, struct written_wait wait, uint64_t weight);

/* Writes its time in the queue, if that is `least` or more, as spent in `place`, which may be empty. */
void lifetime_write_queued(struct lifetime *life, struct mappings *mappings, struct sample_id id,
			   const address_chain *place, uint64_t least);

/* Shares out the pool, of which `most_left` may stay for later, and writes the waits that have ended. */
void lifetime_settle(struct lifetime *life, struct mappings *mappings, struct sample_id id,
		     uint64_t most_left);

/* The same for all of the pool. A trifle of it is the sampler's doing. */
void lifetime_settle_all(struct lifetime *life, struct mappings *mappings, struct sample_id id);

/* Takes `overhead`. */
uint64_t lifetime_take_overhead(struct lifetime *life);
