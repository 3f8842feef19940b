/*
 * Turns the CPU time of traced threads into samples. The kernel counts each thread's time exactly, and a stop
 * tells only where the thread is: a sample's period is the time that its thread has used since its last one.
 * So time asleep, or waiting for a processor, counts for nothing. Time that no stop can be trusted to place,
 * because it came too late or never, goes to the mapping "[unsampled]". The periods then add up to the time
 * used. With --wall, wall/waits.h writes the rest of each life.
 */
#pragma once

#include "record/deep/bursts.h"
#include "record/request.h"
#include "record/wall/waits.h"

struct accounting {
	struct recording_writer writer;
	uint64_t interval; /* between ticks, as asked for */
	struct mappings mappings;
	struct live_unwinder *unwinder; /* of a deep recording; the caller sets and frees these two */
	struct bursts *bursts; /* may be NULL even so */
	struct traced_threads threads;
	struct wait_watcher watcher; /* the caller sets its unwinder and `woken_at` */

	/* Private. */
	bool has_started; /* the child has executed the command */
	uint64_t accounted; /* the periods of all samples */
	uint64_t ticks; /* so far */
	uint64_t cost; /* of the last */
	uint64_t settled_at;
	uint64_t pause; /* the recent time between ticks; over `interval` if ticks are costly */
};

MUST_USE struct error *accounting_open(struct accounting *accounting, const char *path,
				       struct written_event event);

/* Writes the time of the threads that are left, and frees all but the writer, which the caller closes. */
void accounting_finish(struct accounting *accounting);

/* Finds a thread, or adds it. The pointer is good until one is added or removed. */
struct traced_thread *accounting_thread(struct accounting *accounting, pid_t tid);

/* Whether waits are being recorded by now. */
static inline bool accounting_has_waits(const struct accounting *accounting)
{
	return accounting->writer.event.has_waits && accounting->has_started;
}

/* Lets the writer write, if it has enough. `is_quiet` says that no stop is pending. */
void accounting_flush(struct accounting *accounting, bool is_quiet);

/* For a thread that is about to end. If another's exec is the cause, nothing more may be heard of it. */
void accounting_note_leaving(struct traced_thread *thread);

/* For a thread that has ended, before it is reaped. */
void accounting_note_exit(struct accounting *accounting, pid_t tid);

/* Whichever thread calls exec takes over the id of the process. `former` is the one that it had. */
void accounting_note_exec(struct accounting *accounting, pid_t tid, pid_t former);

/* Tells the threads that are running to stop. Returns the time for the next tick, on the monotonic clock. */
uint64_t accounting_tick(struct accounting *accounting);

/* Writes a sample, and perhaps a burst, of a thread that has stopped as it was told to. */
void accounting_sample(struct accounting *accounting, struct traced_thread *thread);
