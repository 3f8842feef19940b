/*
 * Turns the CPU time of traced threads into samples. The kernel counts each thread's time exactly, and a stop
 * tells only where the thread is: a sample's period is the time that its thread has used since its last one.
 * So time asleep, or waiting for a processor, counts for nothing. Time for which no stop can speak, because
 * it came too late or never, is written at a place of its own, and the periods add up to the time used.
 */
#pragma once

#include "record/ptrace/mappings.h"
#include "record/ptrace/task.h"
#include "record/request.h"

struct thread {
	struct proc_task task;
	bool is_stopping; /* for a sample */

	/* Private. */
	struct task_state state; /* when it last was found to have run */
	struct task_usage usage; /* at the last look */
	uint64_t ran_at;
	bool is_idle;
	uint64_t charged; /* how much of its CPU time is in samples, or came before the command */
	uint64_t charged_to_calls;
};

struct accounting {
	struct recording_writer writer;
	uint64_t interval; /* between ticks, as asked for */

	/* Private. */
	struct mappings mappings;
	VEC(struct thread) threads;
	bool has_started; /* the command's program has */
	uint64_t ticks, rest;
};

MUST_USE struct error *accounting_open(struct accounting *accounting, const char *path,
				       struct written_event event);

/* Frees all but the writer, which the caller closes. Threads that are still there are charged up to now. */
void accounting_finish(struct accounting *accounting);

/* Adds a thread that is new. Good until one is added or removed. */
struct thread *accounting_thread(struct accounting *accounting, pid_t tid);

/* For a thread that is about to end. If another's exec is the cause, nothing more may be heard of it. */
void accounting_note_leaving(struct thread *thread);

/* For a thread that has ended, before it is reaped. */
void accounting_note_exit(struct accounting *accounting, pid_t tid);

/* Whichever thread calls exec takes over the id of the process. `former` is the one that it had. */
void accounting_note_exec(struct accounting *accounting, pid_t tid, pid_t former);

/* Tells the threads that are running to stop. Returns the time for the next tick, on the monotonic clock. */
uint64_t accounting_tick(struct accounting *accounting);

/* For a thread that has stopped as it was told to. */
void accounting_sample(struct accounting *accounting, struct thread *thread);
