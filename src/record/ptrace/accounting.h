/*
 * Turns the CPU time of traced threads into samples. The kernel counts each thread's time exactly, and a stop
 * tells only where the thread is: a sample's period is the time that its thread has used since its last one.
 * So time asleep, or waiting for a processor, counts for nothing. Time that no stop can be trusted to place,
 * because it came too late or never, goes to the mapping "[unsampled]". The periods then add up to the time
 * used.
 */
#pragma once

#include "record/deep/bursts.h"
#include "record/deep/live_unwinder.h"
#include "record/ptrace/mappings.h"
#include "record/ptrace/task.h"
#include "record/request.h"

struct traced_thread {
	struct proc_task task;
	bool is_stopping; /* for a sample */

	/* Private. */
	struct task_state state; /* when it last was found to have run */
	struct task_usage usage; /* at the last look */
	uint64_t ran_at;
	bool is_idle;
	uint64_t accounted; /* how much of its CPU time is in samples, or came before the command */
	uint64_t accounted_in_kernel; /* how much of that is in samples inside system calls and page faults */
	uint64_t page_faults; /* as known at its last stop */
	uint64_t round; /* of bursts, that it is stopping for; or 0 */
};

struct accounting {
	struct recording_writer writer;
	uint64_t interval; /* between ticks, as asked for */
	struct mappings mappings;
	struct live_unwinder *unwinder; /* of a deep recording; the caller sets and frees these two */
	struct bursts *bursts; /* may be NULL even so */

	/* Private. */
	VEC(struct traced_thread) threads;
	bool has_started; /* the child has executed the command */
	uint64_t accounted; /* the periods of all samples */
	uint64_t ticks; /* so far */
	uint64_t pause; /* the recent time between ticks; over `interval` if ticks are costly */
};

MUST_USE struct error *accounting_open(struct accounting *accounting, const char *path,
				       struct written_event event);

/* Writes the time of the threads that are left, and frees all but the writer, which the caller closes. */
void accounting_finish(struct accounting *accounting);

/* Finds a thread, or adds it. The pointer is good until one is added or removed. */
struct traced_thread *accounting_thread(struct accounting *accounting, pid_t tid);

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
